// How a run begins and ends.
import { gate } from '../../../policy/gate.ts';
import { originsOf } from '../../../policy/turn-scope.ts';
import { personBehind } from '../../../policy/workflows.ts';
import { digest } from '../../../protocol/event.ts';
import { shortId } from '../../../protocol/explain.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { DAY } from '../../../protocol/time.ts';
import { namesIn } from '../../../protocol/workflow/definition.ts';
import { type Values, valuesInEvent } from '../../../protocol/workflow/values.ts';
import type { RunView } from '../../../protocol/workflows.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import type { Run, Workflow } from '../../../store/workflow-records.ts';
import type { Transaction } from '../../core/transaction.ts';
import { enqueue } from '../notifiers/queue.ts';

const KEPT_FOR = 30 * DAY;

export const runView = ({ id, state, trigger, at, dueAt, error, messages }: Run): RunView => ({
  ...{ id, state, trigger, at, error, messages },
  until: state === 'waiting' ? dueAt : null,
});

/** Everyone for whom an agent is at work, in any of its turns. */
export function partiesAtWork({ ledger: { store } }: Transaction, pubkey: string): string[] {
  const atHand = store.isAgent(pubkey) ? store.openTo(pubkey).filter(({ state }) => state === 'working') : [];
  return originsOf(atHand);
}

export function valuesOf(
  { definition, channel, values }: Pick<Run, 'definition' | 'channel' | 'values'>,
  cause?: LogEntry,
): Values {
  return {
    'trigger.channel_id': channel,
    ...values,
    ...(cause && valuesInEvent(cause.event, () => namesIn(definition))),
  };
}

type Start = Pick<Run, 'trigger'> & Partial<Pick<Run, 'cause' | 'chain' | 'values'>>;

export const runId = (workflow: Workflow, occasion: string): string => digest(`run:${workflow.seed}:${occasion}`);

export const isSwamped = ({ data }: Transaction, { id }: Workflow): boolean =>
  data.runs.where('under_way_in', id).length >= limits.runsUnderWay;

/** A run is recorded in the transaction of what sets it off, and under an id that follows from that: so, once. */
export function beginRun(tx: Transaction, workflow: Workflow, id: string, start: Start): void {
  const { event, definition, channel, seed } = workflow;
  const run: Run = {
    ...{ id, workflow: workflow.id, event, definition, channel, seed, cause: null, chain: {}, values: {}, ...start },
    ...{ state: 'pending', step: 0, messages: [], error: null, at: tx.now, dueAt: tx.now },
  };
  if (isSwamped(tx, workflow)) endRun(tx, run, 'failed', `${limits.runsUnderWay} runs are under way already`);
  else tx.data.runs.put(run);
}

function tellAuthor(tx: Transaction, { id, workflow, event, definition, channel, error }: Run): void {
  const person = personBehind(tx.directory, event.pubkey);
  // The name is anyone's text, so it stays within quotes.
  const subject = `the workflow ${JSON.stringify(definition.name)}`;
  const cause = `${error?.replace(/\.$/, '')}. \`wilco workflows runs ${shortId(workflow)}\` shows its runs.`;
  enqueue(tx, person, id, { type: 'workflow', topic: workflow, subject, cause, message: null, about: null });
  if (gate(tx.directory, event.pubkey, { type: 'post', channel })) return;
  const told = [...new Set([event.pubkey, person])].map((pubkey) => ['p', pubkey]);
  const tags = [['h', channel], ...told, ['notice', 'workflow_failed'], ['run', id]];
  const notice = tx.unsignedEvent({ kind: Kind.message, tags, content: `A run of ${subject} failed: ${cause}` });
  tx.data.append({ event: notice, channel, thread: notice.id });
}

export function endRun(
  tx: Transaction,
  run: Run,
  state: 'done' | 'failed' | 'cancelled',
  error: string | null = null,
): void {
  const { data, directory, now } = tx;
  const ended = { ...run, state, error, dueAt: now + KEPT_FOR };
  data.runs.put(ended);
  const workflow = data.workflows.get(run.workflow);
  if (!workflow || state === 'cancelled') return;
  // Its author could not even delete it, and it would fail for ever.
  const isLost =
    state === 'failed' && gate(directory, run.event.pubkey, { type: 'post', channel: run.channel }) !== null;
  data.workflows.put({ ...workflow, lastRun: runView(ended), ...(isLost && { enabled: false, dueAt: null }) });
  // The same failure again is no news.
  if (state === 'failed' && workflow.lastRun?.error !== error) tellAuthor(tx, ended);
}

export function cancelRuns(tx: Transaction, workflow: string, why: string): void {
  for (const run of tx.data.runs.where('under_way_in', workflow)) endRun(tx, run, 'cancelled', why);
}

/** Its runs stay their time: an ask that one has made still needs its proof. */
export function dropWorkflow(tx: Transaction, id: string): void {
  cancelRuns(tx, id, 'the workflow was deleted');
  tx.data.workflows.remove(id);
}
