// Takes runs through their steps. A step commits together with the run's progress, so it happens once on any node.
import { messageOf, WilcoError } from '../../../protocol/errors.ts';
import { tagValue } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { holds } from '../../../protocol/workflow/condition.ts';
import type { Step } from '../../../protocol/workflow/definition.ts';
import type { Agenda } from '../../../store/due-queries.ts';
import type { Entry } from '../../../store/log-entry.ts';
import { isUnderWay, type Run, watching } from '../../../store/workflow-records.ts';
import { commit } from '../../core/gated-store.ts';
import type { Desk } from '../../core/transaction.ts';
import type { RelayNode } from '../../core/node.ts';
import { addReaction, type Scene, sendMessage, setTopic } from './actions.ts';
import { dropWorkflow, endRun, valuesOf } from './runs.ts';
import { noteTime } from './triggers.ts';

function perform(scene: Scene, step: Step): Partial<Run> {
  const { desk, run } = scene;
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
      return { state: 'waiting', dueAt: desk.now + step.duration };
  }
}

/** Null if what set the run off has been deleted. */
function sceneOf(desk: Desk, run: Run): Scene | null {
  const { events } = desk.facts;
  const cause = run.cause ? events.get(run.cause.event) : undefined;
  const concerned = cause?.target ? events.get(cause.target) : cause;
  if (run.cause && (!cause || !concerned || cause.erased || concerned.erased)) return null;
  const subject = concerned?.event.kind === Kind.message ? concerned : undefined;
  return { desk, run, subject, values: valuesOf(run, cause) };
}

const DELETED = 'what set it off was deleted';

/** Ends the workflow that an erased event held, or the runs that it set off. */
export function noteDeletion(desk: Desk, { event, channel }: Entry): void {
  const { workflows, runs } = desk.facts;
  if (event.kind === Kind.workflow) dropWorkflow(desk, tagValue(event, 'd') ?? '');
  const watchers = (['message_posted', 'reaction_added'] as const).flatMap((on) =>
    workflows.where('watches', watching(channel ?? '', on)),
  );
  for (const run of watchers.flatMap(({ id }) => runs.where('under_way_in', id)))
    if (!sceneOf(desk, run)) endRun(desk, run, 'cancelled', DELETED);
}

function takeStep(desk: Desk, run: Run, step: Step): void {
  const scene = sceneOf(desk, run);
  if (!scene) {
    endRun(desk, run, 'cancelled', DELETED);
    return;
  }
  // Also for a step that posts elsewhere: an author who has lost this channel could not delete the workflow.
  desk.allow(run.event.pubkey, { type: 'post', channel: run.channel });
  const changes = holds(step.if, scene.values) ? perform(scene, step) : {};
  // It keeps its time, and so its place in line.
  const next: Run = { ...run, state: 'pending', step: run.step + 1, ...changes };
  if (next.step < run.definition.steps.length) desk.facts.runs.put(next);
  else endRun(desk, next, 'done');
}

function advance(desk: Desk, id: string): void {
  const run = desk.facts.runs.get(id);
  if (!run || run.dueAt > desk.now) return;
  const step = run.definition.steps[run.step];
  if (!step || !isUnderWay(run)) {
    desk.facts.runs.remove(id);
    return;
  }
  try {
    // An action is refused before it reaches the ledger, so the facts are all that there is to take back.
    desk.facts.attempt(() => takeStep(desk, run, step));
  } catch (error) {
    if (!(error instanceof WilcoError)) throw error;
    endRun(desk, run, 'failed', `step ${step.id}: ${messageOf(error)}`);
  }
}

/** Takes one step of each. Each is a write of its own, so that none can harm another, and they share a transaction. */
export async function runDue(node: RelayNode, { schedules, runs }: Agenda): Promise<void> {
  await Promise.all([
    ...schedules.map((id) => commit(node, (desk) => noteTime(desk, id))),
    ...runs.map((id) => commit(node, (desk) => advance(desk, id))),
  ]);
}
