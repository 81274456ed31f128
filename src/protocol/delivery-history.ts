// Formats a delivery's history as text, for `wilco why` and the web app.
import { AUTOMATIC_WORDS } from './automatic-text.ts';
import type { Reason, State, TraceEntry } from './delivery.ts';
import type { Output } from './operations/index.ts';

export type TracedDelivery = Output<'why'>['deliveries'][number];

function pastReasons({ to, circumstances }: TracedDelivery, { attempt }: TraceEntry): Record<Reason, string> {
  return {
    busy: `${to} was busy with earlier work`,
    retrying: `attempt ${attempt} failed`,
    offline: `${to} was offline`,
    stopped: `${to} was stopped`,
    crashed: `${to}'s runtime had crashed or could not start`,
    not_member: `${to} was not in #${circumstances.channelName}`,
    login: `${to}'s model provider needed a new login`,
    quota: `${to} had reached its usage limit`,
    autonomy: `${to} could not be woken`,
    budget: 'the chain had used up its budget',
    delegated: `${to} asked others, and waited for them`,
    restored: 'restored from a backup',
    approval: `${to} asked for approval`,
    question: `${to} asked a question`,
    stalled: `${to} showed no progress`,
    not_allowed: `${to} does not accept work from this sender`,
    edited: `${to}'s client cannot read edits`,
    queue_full: `${to}'s queue was full`,
    runtime_error: `${to}'s runtime failed`,
    empty_answer: `${to} gave no answer`,
    publish_refused: 'the relay refused the answer',
    attempts: 'every attempt failed',
    host_died: `${to}'s host kept dying`,
    damaged: 'its record was damaged',
    unmentioned: 'an edit removed the mention',
    left: `${to} left the workspace`,
    by_request: 'someone cancelled it',
    deleted: 'the message was deleted',
    handed_over: 'handed to another agent',
    cause_cancelled: 'the work that it was part of was cancelled',
  };
}

function pastStates(
  { to, circumstances, automatic }: TracedDelivery,
  { attempt }: TraceEntry,
  before?: TraceEntry,
): Partial<Record<State, string>> {
  const work = automatic && AUTOMATIC_WORDS[automatic].work;
  const first = work ? `the ${work} began` : `${to} began work`;
  const began = attempt > 1 ? `${to} began attempt ${attempt}` : first;
  return {
    queued: circumstances.type === 'person' ? `put in ${to}'s inbox` : `${before ? 'back ' : ''}in line for ${to}`,
    offered: `shown to ${to}`,
    working: attempt > 0 && before?.attempt === attempt && before.state !== 'queued' ? `${to} continued` : began,
    answered: `${to} answered`,
    acked: work ? `the ${work} ended` : `${to} saw it`,
  };
}

/** Describes one change, in the past tense. An unknown reason, from a newer relay, is shown as its code. */
function describeChange(delivery: TracedDelivery, entry: TraceEntry, before?: TraceEntry): string {
  const { state, reason } = entry;
  const why = reason && (pastReasons(delivery, entry)[reason as Reason] ?? reason);
  const usual = pastStates(delivery, entry, before)[state];
  if (state === 'expired') return 'expired, with no answer in time';
  if (usual || state === 'held') return why ?? usual ?? state;
  return why ? `${state}: ${why}` : state;
}

/** How a request for approval ended, if this change ended one. */
function describeDecision({ circumstances }: TracedDelivery, { verdict, notice }: TraceEntry): string | undefined {
  if (verdict) return `${verdict} by ${circumstances.owner}`;
  return notice === 'denied' ? 'denied, as nobody decided in time' : undefined;
}

/** One line of a delivery's history. */
export function formatTraceEntry(delivery: TracedDelivery, entry: TraceEntry, before?: TraceEntry): string {
  const unchanged = before?.state === entry.state && before.reason === entry.reason && before.attempt === entry.attempt;
  const what =
    describeDecision(delivery, entry) ?? (unchanged ? `still ${entry.state}` : describeChange(delivery, entry, before));
  const notice =
    entry.notice === 'escalated' ? `notified ${delivery.circumstances.tells.join(' and ')}` : 'notice posted';
  return [...(before ? [] : ['stored']), what, ...(entry.notice ? [notice] : [])].join('; ');
}
