// A branch's pull request as clients see it, and what comes back from it to the agent.
import { z } from 'zod';
import { commitSchema } from './commits.ts';

export const pullRequestLimits = {
  urlLength: 2000,
  nameLength: 200,
  /** How many failed checks are named on a task. */
  failedChecks: 20,
  problemLength: 2000,
  /** The start of a longer comment is kept, and the end of a longer log. */
  feedbackLength: 8000,
  /** What does not fit in one turn goes in the next. */
  turnLength: 48_000,
  feedbackPerTurn: 50,
} as const;

/** A page links to it, so it must not be a script. */
export const webUrlSchema = z.url({ protocol: /^https?$/ }).max(pullRequestLimits.urlLength);

const name = z.string().max(pullRequestLimits.nameLength);

export const problemCodeSchema = z
  .enum(['login', 'access', 'rejected', 'needs_review', 'rate_limit', 'outage', 'offline'])
  .describe('`rate_limit`, `outage` and `offline` end by themselves. The others wait for the owner.');
export type ProblemCode = z.infer<typeof problemCodeSchema>;

export const problemSchema = z.object({
  code: problemCodeSchema,
  cause: z.string().max(pullRequestLimits.problemLength),
  fix: z.string().max(pullRequestLimits.problemLength),
});
export type Problem = z.infer<typeof problemSchema>;

export const needsOwner = ({ code }: Problem): boolean => !['rate_limit', 'outage', 'offline'].includes(code);

export const pullRequestSchema = z.object({
  state: z
    .enum(['opening', 'pushed', 'open', 'merged', 'closed'])
    .describe('`opening`: a problem is in the way. `pushed`: the forge is not GitHub, so a person opens it at `url`.'),
  number: z.int().nullable(),
  url: webUrlSchema.nullable(),
  revision: commitSchema.nullable().describe('The newest revision that it has.'),
  checks: z
    .object({
      status: z.enum(['running', 'passed', 'failed']),
      total: z.int(),
      failed: z.array(z.object({ name, url: webUrlSchema.nullable() })).max(pullRequestLimits.failedChecks),
    })
    .nullable()
    .describe('Null if its newest commit has no check, which is not the same as having passed.'),
  review: z.enum(['approved', 'changes_requested']).nullable(),
  hasConflicts: z.boolean(),
  ignoredComments: z.int().describe('How many are from people without write access, and so reach no agent.'),
  autoPush: z.boolean().describe('Whether a new revision is pushed without being landed again.'),
  problem: problemSchema.nullable(),
});
export type PullRequest = z.infer<typeof pullRequestSchema>;

/** Something that goes back to the agent. A key is heard only once. */
export const feedbackSchema = z.object({
  key: z.string().max(100),
  type: z.enum(['check', 'comment', 'conflict', 'commits']),
  /** A check's name, or the login of a comment's author. */
  from: name,
  /** A check's log, a comment with its file and line, or the files of a conflict, one to a line. */
  text: z.string().max(pullRequestLimits.feedbackLength),
});
export type Feedback = z.infer<typeof feedbackSchema>;

export const NO_PULL_REQUEST_YET: PullRequest = {
  ...{ state: 'opening', number: null, url: null, revision: null, checks: null, review: null },
  ...{ hasConflicts: false, ignoredComments: 0, autoPush: false, problem: null },
};
