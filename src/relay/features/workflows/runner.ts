// Takes runs through their steps. A step commits together with the run's progress, so it happens once on any node.
import { messageOf, WilcoError } from '../../../protocol/errors.ts';
import { tagValue } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { holds } from '../../../protocol/workflow/condition.ts';
import type { Step } from '../../../protocol/workflow/definition.ts';
import type { DueWork } from '../../../store/due-queries.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import { isUnderWay, type Run, watching } from '../../../store/workflow-records.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { addReaction, type Scene, sendMessage, setTopic } from './actions.ts';
import { dropWorkflow, endRun, valuesOf } from './runs.ts';
import { noteTime } from './triggers.ts';

function perform(scene: Scene, step: Step): Partial<Run> {
  const { tx, run } = scene;
  switch (step.action) {
    case 'send_message': {
      const id = sendMessage(scene, step);
      return { messages: [...run.messages, id], values: { ...run.values, [`steps.${step.id}.output.message_id`]: id } };
    }
    case 'add_reaction':
      addReaction(scene, step);
      return {};
    case 'set_channel_topic':
      setTopic(scene, step);
      return {};
    case 'delay':
      return { state: 'waiting', dueAt: tx.now + step.duration };
  }
}

/** Null if what set the run off has been deleted. */
function sceneOf(tx: Transaction, run: Run): Scene | null {
  const { events } = tx.data;
  const cause = run.cause ? events.get(run.cause.event) : undefined;
  const concerned = cause?.target ? events.get(cause.target) : cause;
  if (run.cause && (!cause || !concerned || cause.erased || concerned.erased)) return null;
  const subject = concerned?.event.kind === Kind.message ? concerned : undefined;
  return { tx, run, subject, values: valuesOf(run, cause) };
}

const DELETED = 'what set it off was deleted';

/** Ends the workflow that an erased event held, or the runs that it set off. */
export function noteDeletion(tx: Transaction, { event, channel }: LogEntry): void {
  const { workflows, runs } = tx.data;
  if (event.kind === Kind.workflow) dropWorkflow(tx, tagValue(event, 'd') ?? '');
  const watchers = (['message_posted', 'reaction_added'] as const).flatMap((on) =>
    workflows.where('watches', watching(channel ?? '', on)),
  );
  for (const run of watchers.flatMap(({ id }) => runs.where('under_way_in', id)))
    if (!sceneOf(tx, run)) endRun(tx, run, 'cancelled', DELETED);
}

function takeStep(tx: Transaction, run: Run, step: Step): void {
  const scene = sceneOf(tx, run);
  if (!scene) {
    endRun(tx, run, 'cancelled', DELETED);
    return;
  }
  // Also for a step that posts elsewhere: an author who has lost this channel could not delete the workflow.
  tx.authorize(run.event.pubkey, { type: 'post', channel: run.channel });
  const changes = holds(step.if, scene.values) ? perform(scene, step) : {};
  // It keeps its time, and so its place in line.
  const next: Run = { ...run, state: 'pending', step: run.step + 1, ...changes };
  if (next.step < run.definition.steps.length) tx.data.runs.put(next);
  else endRun(tx, next, 'done');
}

function advance(tx: Transaction, id: string): void {
  const run = tx.data.runs.get(id);
  if (!run || run.dueAt > tx.now) return;
  const step = run.definition.steps[run.step];
  if (!step || !isUnderWay(run)) {
    tx.data.runs.remove(id);
    return;
  }
  try {
    // An action is refused before it reaches the ledger, so the facts are all that there is to take back.
    tx.data.attempt(() => takeStep(tx, run, step));
  } catch (error) {
    if (!(error instanceof WilcoError)) throw error;
    endRun(tx, run, 'failed', `step ${step.id}: ${messageOf(error)}`);
  }
}

/** Takes one step of each. Each is a write of its own, so that none can harm another, and they share a transaction. */
export async function runDueWorkflows(node: RelayNode, { schedules, runs }: DueWork): Promise<void> {
  await Promise.all([
    ...schedules.map((id) => node.store.writeAsRelay((tx) => noteTime(tx, id))),
    ...runs.map((id) => node.store.writeAsRelay((tx) => advance(tx, id))),
  ]);
}
