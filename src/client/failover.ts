// Sends a request again when it fails or hangs. Behind a load balancer each copy may reach a different node, so a dead
// or frozen node causes only a short delay.
import { WilcoError } from '../protocol/errors.ts';
import type { OperationName, OperationsWith } from '../protocol/operations/index.ts';
import { SECOND } from '../protocol/time.ts';

/** How to repeat an idempotent request. */
export interface RepeatPolicy {
  /** Another copy is sent after this long without a reply. Earlier copies are still awaited. */
  afterMs: number;
  /** Each wait is this many times as long as the one before. */
  growth: number;
  /** Whether this error may only mean that an earlier copy succeeded. */
  isDuplicateError?(error: WilcoError): boolean;
}

/** A node or the load balancer replied that it cannot serve requests right now. */
export class UnavailableError extends WilcoError {}

export const DEFAULT_REPEAT: RepeatPolicy = { afterMs: 2 * SECOND, growth: 1.5 };

/**
 * Repeats each operation's `idempotent` trait, and the compiler checks that the two agree. Importing the table of
 * operations would add 10 ms to every CLI command.
 */
const NOT_IDEMPOTENT: Record<OperationsWith<{ idempotent: false }>, true> = {
  retry: true,
  resume: true,
  'agents.add': true,
  'agents.remove': true,
  'hosts.remove': true,
  'needs.dismiss': true,
  'invites.revoke': true,
  'links.invite': true,
  'links.signIn': true,
  'links.pair': true,
  'links.claim': true,
  'resets.create': true,
  'tokens.revoke': true,
  'notifiers.add': true,
  'notifiers.test': true,
  'notifiers.remove': true,
  'notifiers.allow': true,
  'leases.release': true,
  'workflows.newSecret': true,
  'workflows.newSecrets': true,
};

export const repeatPolicyFor = (name: OperationName): RepeatPolicy | undefined =>
  name in NOT_IDEMPOTENT ? undefined : DEFAULT_REPEAT;

/** The pause after each failure, before the next copy. If nothing replies at all, the user should find out at once. */
const PAUSES_MS = { unavailable: [0, 50, 100, 200, 400, 600, ...Array<number>(8).fill(SECOND)], unreachable: [0, 50] };

export const replyLostError = (): WilcoError =>
  new UnavailableError('network_error', "The relay's reply was lost. Try again.");

/** Resolves with the first reply to any copy. `send` must reject as soon as its signal aborts. */
export async function sendWithFailover<Result>(
  send: (signal: AbortSignal) => Promise<Result>,
  { afterMs, growth, isDuplicateError }: RepeatPolicy,
  deadline: AbortSignal,
): Promise<Result> {
  const inFlight = new Set<AbortController>();
  const abortAll = (): void => {
    for (const copy of inFlight) copy.abort(deadline.reason);
  };
  deadline.addEventListener('abort', abortAll);
  const pauses = { unavailable: [...PAUSES_MS.unavailable], unreachable: [...PAUSES_MS.unreachable] };
  let timer: ReturnType<typeof setTimeout> | undefined;
  let [sent, waitMs, hasSucceeded] = [0, afterMs, false];

  const answer = new Promise<Result>((resolve, reject) => {
    function sendCopy(): void {
      if (inFlight.size > 0) waitMs *= growth;
      const copy = new AbortController();
      inFlight.add(copy);
      sent++;
      timer = setTimeout(sendCopy, waitMs);
      if (deadline.aborted) copy.abort(deadline.reason);
      send(copy.signal)
        .finally(() => inFlight.delete(copy))
        .then(resolve, (error) => (copy.signal.aborted ? reject(error) : handleFailure(error)))
        .catch(reject);
    }

    /** Throws if this failure is final. Otherwise waits for other copies, or schedules the next copy. */
    function handleFailure(error: unknown): void {
      if (!(error instanceof WilcoError)) throw error;
      // A copy that is still in flight may have used up the rate limit, and may still succeed.
      if (error.code === 'rate_limited' && inFlight.size > 0) return;
      const isDuplicate = sent > 1 && isDuplicateError?.(error) === true;
      if (!(isDuplicate || error instanceof UnavailableError || error.code === 'network_error')) throw error;
      hasSucceeded ||= isDuplicate;
      clearTimeout(timer);
      const pause = pauses[error instanceof UnavailableError ? 'unavailable' : 'unreachable'].shift();
      if (pause !== undefined && !hasSucceeded) timer = setTimeout(sendCopy, pause);
      else if (inFlight.size === 0) throw isDuplicate ? replyLostError() : error;
    }
    sendCopy();
  });
  try {
    return await answer;
  } finally {
    clearTimeout(timer);
    deadline.removeEventListener('abort', abortAll);
    abortAll();
  }
}
