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

/** A builder's replies to a failed check. A fault can fail a check that has found nothing wrong. */
export const fixText = (job: number): string => `job ${job} is fixed`;
export const NOTHING_TO_FIX = 'there is nothing to fix';

/** A host adds paragraphs to a builder's reply, to say where the work is. */
export const agentsOwnText = (text: string): string => text.split('\n\n', 1)[0] as string;

/** A builder's work on a job is this one file. */
export const fileOf = (job: number): string => `job-${job}.txt`;
export const DRAFT = 'draft\n';
export const FINISHED = 'finished\n';

/** Fails if any job's file is a draft, and prints its name. */
export const CHECK = '! grep -l draft job-*.txt';
