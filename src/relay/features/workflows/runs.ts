// Starts, ends and cancels workflow runs.
import { gate } from '../../../policy/gate.ts';
import { originsOf } from '../../../policy/turn-scope.ts';
import { personBehind } from '../../../policy/workflows.ts';
import { digest } from '../../../protocol/event.ts';
import { shortId } from '../../../protocol/explain.ts';
import { DAY } from '../../../protocol/time.ts';
import { namesIn } from '../../../protocol/workflow/definition.ts';
import { type Values, valuesInEvent } from '../../../protocol/workflow/values.ts';
import type { RunView } from '../../../protocol/workflows.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import type { Run, Workflow } from '../../../store/workflow-records.ts';
import type { Transaction } from '../../core/transaction.ts';
import { enqueueNotification } from '../notifiers/queue.ts';
import { findRunLimit, putRun } from './active-runs.ts';
import { charge, claimReport, findOverdraft, type Overdraft, sizeOfRun } from './allowance.ts';
import { workflowAuthor } from './author.ts';

const RETENTION_MS = 30 * DAY;

export const runView = ({ id, state, trigger, at, dueAt, error, messages }: Run): RunView => ({
  id,
  state,
  trigger,
  at,
  error,
  messages,
  until: state === 'waiting' ? dueAt : null,
});

/** Everyone an agent is working for, across all its turns. */
export function partiesServedBy({ ledger: { store } }: Transaction, pubkey: string): string[] {
  const working = store.isAgent(pubkey) ? store.openTo(pubkey).filter(({ state }) => state === 'working') : [];
  return originsOf(working);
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

type RunStart = Pick<Run, 'trigger'> & Partial<Pick<Run, 'cause' | 'chain' | 'values' | 'awaitsFilter'>>;

export const runId = (workflow: Workflow, triggerKey: string): string => digest(`run:${workflow.seed}:${triggerKey}`);

export function saveRun(tx: Transaction, run: Run): void {
  putRun(tx, run);
  charge(tx, workflowAuthor(tx, run), sizeOfRun(run));
}

/**
 * A run is recorded in its trigger's transaction, under an id derived from the trigger, so it starts only once. While
 * its author's allowance is used up, only the workflow's first failure is recorded, since each is another write.
 */
export function startRun(tx: Transaction, workflow: Workflow, id: string, start: RunStart): void {
  const { event, definition, channel, seed } = workflow;
  const run: Run = {
    id,
    workflow: workflow.id,
    event,
    definition,
    channel,
    seed,
    cause: null,
    chain: {},
    values: {},
    ...start,
    state: 'pending',
    step: 0,
    messages: [],
    error: null,
    at: tx.now,
    dueAt: tx.now,
  };
  const overdraft = findOverdraft(tx, workflowAuthor(tx, workflow));
  if (overdraft) {
    const { lastRun } = workflow;
    const isRecorded =
      lastRun?.state === 'failed' && lastRun.at >= overdraft.budget.since && lastRun.error === overdraft.error;
    if (!isRecorded) failOverdrawnRun(tx, run, overdraft);
    return;
  }
  const limit = findRunLimit(tx, workflow);
  if (limit) endRun(tx, run, 'failed', limit);
  else saveRun(tx, run);
}

function notifyAuthor(tx: Transaction, run: Run): void {
  const { id, workflow, definition, channel, error } = run;
  const author = workflowAuthor(tx, run);
  const person = personBehind(tx.directory, author);
  // Anyone can choose the name, so it is quoted.
  const subject = `the workflow ${JSON.stringify(definition.name)}`;
  const cause = `${error?.replace(/\.$/, '')}. Run \`wilco workflows runs ${shortId(workflow)}\` to see its runs.`;
  enqueueNotification(tx, person, id, {
    type: 'workflow',
    topic: workflow,
    subject,
    cause,
    message: null,
    about: null,
  });
  if (gate(tx.directory, author, { type: 'post', channel })) return;
  const recipientTags = [...new Set([author, person])].map((pubkey) => ['p', pubkey]);
  tx.postNotice(channel, 'workflow_failed', `A run of ${subject} failed: ${cause}`, [...recipientTags, ['run', id]]);
}

type EndState = 'done' | 'failed' | 'cancelled';

function recordEnd(tx: Transaction, run: Run, state: EndState, error: string | null): Run {
  const { data, directory, now } = tx;
  const ended = { ...run, state, error, dueAt: now + RETENTION_MS };
  saveRun(tx, ended);
  const workflow = data.workflows.get(run.workflow);
  if (!workflow || state === 'cancelled') return ended;
  // If the author has lost the channel, they cannot even delete the workflow, and it would fail forever.
  const hasLostChannel =
    state === 'failed' && gate(directory, workflowAuthor(tx, run), { type: 'post', channel: run.channel }) !== null;
  data.workflows.put({ ...workflow, lastRun: runView(ended), ...(hasLostChannel && { enabled: false, dueAt: null }) });
  return ended;
}

export function endRun(tx: Transaction, run: Run, state: EndState, error: string | null = null): void {
  const before = tx.data.workflows.get(run.workflow);
  const ended = recordEnd(tx, run, state, error);
  // The same failure twice in a row is reported only once.
  if (state === 'failed' && before && before.lastRun?.error !== error) notifyAuthor(tx, ended);
}

export function failOverdrawnRun(tx: Transaction, run: Run, overdraft: Overdraft): void {
  const ended = recordEnd(tx, run, 'failed', overdraft.error);
  if (claimReport(tx, overdraft)) notifyAuthor(tx, ended);
}

export function cancelRuns(tx: Transaction, workflow: string, reason: string): void {
  for (const run of tx.data.runs.where('under_way_in', workflow)) endRun(tx, run, 'cancelled', reason);
}

/** The workflow's runs stay until they expire, because an ask that a run created still needs its proof. */
export function removeWorkflow(tx: Transaction, id: string): void {
  cancelRuns(tx, id, 'the workflow was deleted');
  tx.data.workflows.remove(id);
}
