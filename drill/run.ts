// One drill, from its seed to its history.
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../src/protocol/time.ts';
import type { Scope } from '../test/support/scope.ts';
import { agentsOf, type Size } from './cast.ts';
import type { Layout } from './fault-kinds.ts';
import type { History } from './history.ts';
import { Model } from './model.ts';
import { planDrill } from './plan.ts';
import { readLog } from './read-log.ts';
import { Saboteur } from './saboteur.ts';
import { Senders } from './senders.ts';
import { type Site, startSite } from './site.ts';

export interface Drill {
  seed: number;
  size: Size;
  layout: Layout;
  onProgress(line: string): void;
}

/** The people hold back while this many mentions for each agent have reached none, so a slow machine takes longer. */
const BACKLOG = 8;
/** With all faults healed, what has not moved for this long is stuck. */
const STUCK = MINUTE;

/** Waits until `left` is 0, or has stopped falling. */
async function untilNone(left: () => number | Promise<number>, pause: number): Promise<void> {
  let [least, movedAt] = [Number.POSITIVE_INFINITY, Date.now()];
  for (let now = await left(); now > 0 && Date.now() - movedAt < STUCK; now = await left()) {
    if (now < least) [least, movedAt] = [now, Date.now()];
    await sleep(pause);
  }
}

async function pending({ clients }: Site): Promise<number> {
  const counts = await Promise.allSettled(Object.values(clients).map((it) => it.call('sent', { limit: 1 })));
  return counts.reduce((sum, count) => sum + (count.status === 'fulfilled' ? count.value.pending : 1), 0);
}

/** Sets off each step at its time. One that throws ends the drill. */
async function play(drill: Drill, model: Model, senders: Senders, saboteur: Saboteur): Promise<void> {
  const { seed, size, layout, onProgress } = drill;
  const broken = new AbortController();
  let startedAt = Date.now();
  for (const step of planDrill(seed, size, layout)) {
    await sleep(startedAt + step.at - Date.now());
    const heldAt = Date.now();
    await untilNone(() => senders.count - model.begun.size - BACKLOG * size.agents, 50);
    startedAt += Date.now() - heldAt;
    broken.signal.throwIfAborted();
    ('job' in step ? senders.send(step) : saboteur.strike(step)).catch((error) => broken.abort(error));
    if ('job' in step && senders.count % (size.mentions / 10) === 0)
      onProgress(`${senders.count} mentions sent, ${model.begun.size} begun, ${saboteur.struck.length} faults healed`);
  }
}

export async function runDrill(drill: Drill, scope: Scope): Promise<History> {
  const model = new Model(drill.seed);
  await model.start(scope);
  const site = await startSite(drill.layout, agentsOf(drill.size), model, scope);
  const [senders, saboteur] = [new Senders(site.clients), new Saboteur(site)];
  const subscription = senders.follow();
  scope.atEnd(() => subscription.close());

  await play(drill, model, senders, saboteur);
  await saboteur.allHealed();
  const accepted = await senders.all();
  await untilNone(() => pending(site), SECOND / 2);

  const endedAt = Date.now();
  const log = await readLog(site.observer);
  const { followed } = senders;
  await untilNone(() => log.messages.length + log.notices.length - followed.length, SECOND / 2);
  return { ...log, accepted, followed, faults: saboteur.struck, outages: saboteur.outages(), endedAt };
}
