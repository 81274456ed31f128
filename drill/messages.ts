// The messages that people and agents send in a drill. Each names its job, so the checker need not trust the ledger's
// tags.

export interface Ask {
  job: number;
  to: string;
  /** The agents that the job should be passed on to, in order. */
  onward: string[];
}

export const askText = (job: number, [to, ...onward]: string[]): string =>
  `@${to} job ${job}${onward.length > 0 ? `, then ${onward.join(' ')}` : ''}`;

export function parseAsk(text: string): Ask | undefined {
  const [, to, job, onward] = /^@(\w+) job (\d+)(?:, then (.+))?$/.exec(text) ?? [];
  return to === undefined ? undefined : { job: Number(job), to, onward: onward?.split(' ') ?? [] };
}

export const answerText = (job: number): string => `job ${job} is done`;

export const progressText = (job: number): string => `job ${job} still waits`;
