import { type Problem, type ProblemCode, pullRequestLimits } from '../../protocol/pull-requests.ts';

/** Something between the host and the forge that a person should see on the task. */
export class ProblemError extends Error {
  readonly problem: Problem;

  /** `cause` and `fix` are whole sentences. Neither may hold a credential. */
  constructor(code: ProblemCode, cause: string, fix: string) {
    super(`${cause} ${fix}`);
    const max = pullRequestLimits.problemLength;
    this.problem = { code, cause: cause.slice(0, max), fix: fix.slice(0, max) };
  }
}
