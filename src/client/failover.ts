// Behind a balancer each copy of a request may reach another node, so one that is dead or frozen costs only a moment.
import { WilcoError } from '../protocol/errors.ts';
import type { OperationName, OperationsWith } from '../protocol/operations/index.ts';
import { SECOND } from '../protocol/time.ts';

/** How a request that does no harm if it is carried out twice is sent again. */
export interface Repeat {
  /** A copy follows after this long without an answer, and the earlier ones are still waited for. */
  afterMs: number;
  /** Each wait is so many times the one before. */
  growth: number;
  /** Whether a refusal may say only that an earlier copy was carried out. */
  isEcho?(error: WilcoError): boolean;
}

/** A node, or the balancer, said that it cannot serve just now. */
export class Unavailable extends WilcoError {}

export const usualRepeat: Repeat = { afterMs: 2 * SECOND, growth: 1.5 };

/** A copy of the table's trait, which the compiler checks. Loading the table itself would add 10 ms to each command. */
const NOT_IDEMPOTENT: Record<OperationsWith<{ idempotent: false }>, true> = {
  retry: true,
  resume: true,
  'agents.add': true,
  'agents.remove': true,
  'hosts.remove': true,
  'needs.dismiss': true,
  'links.invite': true,
  'links.signIn': true,
  'links.pair': true,
  'links.claim': true,
  'notifiers.add': true,
  'notifiers.test': true,
  'notifiers.remove': true,
  'notifiers.allow': true,
  'leases.release': true,
};

export const repeatFor = (name: OperationName): Repeat | undefined =>
  name in NOT_IDEMPOTENT ? undefined : usualRepeat;

/** Before the copy that follows each failure. Where nothing answers at all, a person should hear of that at once. */
const PAUSES = { unavailable: [0, 50, 100, 200, 400, 600, ...Array<number>(8).fill(SECOND)], unreachable: [0, 50] };

export const replyLost = (): WilcoError => new Unavailable('network_error', "The relay's reply was lost. Try again.");

/** Settles with the first answer to any copy. `send` must fail at once when its signal aborts. */
export async function firstAnswer<Result>(
  send: (signal: AbortSignal) => Promise<Result>,
  { afterMs, growth, isEcho }: Repeat,
  deadline: AbortSignal,
): Promise<Result> {
  const waiting = new Set<AbortController>();
  const callOff = (): void => {
    for (const copy of waiting) copy.abort(deadline.reason);
  };
  deadline.addEventListener('abort', callOff);
  const pauses = { unavailable: [...PAUSES.unavailable], unreachable: [...PAUSES.unreachable] };
  let timer: ReturnType<typeof setTimeout> | undefined;
  let [sent, patience, isCarriedOut] = [0, afterMs, false];

  const answer = new Promise<Result>((resolve, reject) => {
    function sendCopy(): void {
      if (waiting.size > 0) patience *= growth;
      const copy = new AbortController();
      waiting.add(copy);
      sent++;
      timer = setTimeout(sendCopy, patience);
      if (deadline.aborted) copy.abort(deadline.reason);
      send(copy.signal)
        .finally(() => waiting.delete(copy))
        .then(resolve, (error) => (copy.signal.aborted ? reject(error) : carryOn(error)))
        .catch(reject);
    }

    /** Throws if this failure is the answer. */
    function carryOn(error: unknown): void {
      if (!(error instanceof WilcoError)) throw error;
      // A copy that is still on its way may have taken the last token, and yet be carried out.
      if (error.code === 'rate_limited' && waiting.size > 0) return;
      const echoes = sent > 1 && isEcho?.(error) === true;
      if (!(echoes || error instanceof Unavailable || error.code === 'network_error')) throw error;
      isCarriedOut ||= echoes;
      clearTimeout(timer);
      const pause = pauses[error instanceof Unavailable ? 'unavailable' : 'unreachable'].shift();
      if (pause !== undefined && !isCarriedOut) timer = setTimeout(sendCopy, pause);
      else if (waiting.size === 0) throw echoes ? replyLost() : error;
    }
    sendCopy();
  });
  try {
    return await answer;
  } finally {
    clearTimeout(timer);
    deadline.removeEventListener('abort', callOff);
    callOff();
  }
}
