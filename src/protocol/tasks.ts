// A task, its branches and its revisions as clients see them, and the commands that land or discard a branch.
import { z } from 'zod';
import { commitSchema, shortCommit } from './commits.ts';
import { diffStatSchema } from './diffs.ts';
import { displayNames } from './display-names.ts';
import { hex64, jsonOf } from './event.ts';

import { feedbackSchema, pullRequestSchema } from './pull-requests.ts';

export const branchIdSchema = z.string().regex(/^[0-9a-f]{32}$/);

export const taskLimits = {
  /** How often a failed check goes back to the agent. */
  fixes: 2,
  /** How many checks can follow one another, each of a revision that the last one's turn has made. */
  checksInARow: 6,
  /** The end of a check's output is kept. */
  checkOutputLength: 16_000,
  conflictFiles: 100,
  messageLength: 20_000,
} as const;

export const taskStateSchema = z.enum(['working', 'blocked', 'review', 'done', 'failed', 'landed', 'discarded']);
export type TaskState = z.infer<typeof taskStateSchema>;

export const checkSchema = z.object({
  status: z.enum(['running', 'passed', 'failed']),
  output: z.string().max(taskLimits.checkOutputLength).describe('Empty for someone who may not read the patch.'),
});
export type Check = z.infer<typeof checkSchema>;

/** `feedback` has the failed checks, comments and conflicts of a pull request. */
export const automaticTypeSchema = z.enum(['check', 'merge', 'feedback']);
export type AutomaticType = z.infer<typeof automaticTypeSchema>;

/** A turn that nobody asked for. The host does it by itself, and prompts the agent only if there is something to fix. */
export const automaticTurnSchema = z.object({
  type: automaticTypeSchema,
  branch: branchIdSchema,
  /** The branch's newest revision when the turn was queued. */
  revision: commitSchema,
  fixesLeft: z.int().nonnegative(),
  /** How many checks in a row came before it. */
  earlierChecks: z.int().nonnegative().optional(),
  feedback: z.array(feedbackSchema).optional(),
});
export type AutomaticTurn = z.infer<typeof automaticTurnSchema>;

export const conflictFilesSchema = z.array(z.string().max(4096)).max(taskLimits.conflictFiles);

export const revisionSchema = diffStatSchema.extend({
  commit: commitSchema,
  number: z.int().describe('Counted from 1 in each task.'),
  branch: branchIdSchema.nullable().describe('Null if the agent has no worktree, so that there is nothing to land.'),
  agent: z.string(),
  message: hex64.describe('The answer that came with it, or else the message that its turn was for.'),
  at: z.number(),
  turn: diffStatSchema.describe('What its turn changed. The other counts are for all of its branch.'),
  check: checkSchema.nullable(),
  mayReadPatch: z.boolean(),
  displayNames,
});
export type RevisionView = z.infer<typeof revisionSchema>;

export const taskBranchSchema = z.object({
  id: branchIdSchema,
  name: z.string(),
  title: z.string().describe("The task's, or after a landing or a discard, that of the follow-up that it is for."),
  repository: z.string().describe("The name of the repository's folder."),
  baseBranch: z.string().nullable().describe('Where it lands. Null if the task began on no branch.'),
  host: hex64.describe('The host that lands it.'),
  owner: z.string().describe('The handle of the person who can land it.'),
  displayNames,
  revision: revisionSchema.describe('The newest.'),
  conflict: z
    .object({ with: z.enum(['base', 'agent']), agent: z.string(), files: conflictFilesSchema, displayNames })
    .nullable()
    .describe("The base branch, or another agent's work, cannot be merged with it. `agent` can resolve that."),
  pullRequest: pullRequestSchema.nullable(),
  outcome: z
    .object({
      type: z.enum(['landed', 'discarded']),
      by: z.string().nullable().describe('Null if it was merged without Wilco.'),
      at: z.number(),
      commit: commitSchema.nullable(),
      displayNames,
    })
    .nullable(),
});
export type TaskBranchView = z.infer<typeof taskBranchSchema>;

export const taskSchema = diffStatSchema.extend({
  id: hex64,
  title: z.string().describe('The first line of the request. Empty if it was deleted, or you cannot read it.'),
  by: z.string(),
  agents: z.array(z.string()),
  state: taskStateSchema,
  waitsFor: z.array(z.string()).describe('The handles of the people whose move it is.'),
  displayNames,
  channel: z.string(),
  createdAt: z.number(),
  updatedAt: z.number(),
  branch: z.string().nullable(),
  revision: commitSchema.nullable(),
  check: checkSchema.nullable(),
  costUsd: z.number().nullable().describe('Null if no runtime reported a cost.'),
  turnsWithoutCost: z.int().describe('The turns that `costUsd` leaves out, since they reported none.'),
  pullRequest: pullRequestSchema.nullable().describe('That of `branch`.'),
  commit: commitSchema.nullable().describe('The commit that it landed as.'),
  branches: z.array(taskBranchSchema).describe('One for each repository, and a new one after each landing.'),
});
export type TaskView = z.infer<typeof taskSchema>;

/** The content of a `discard` command. */
export const discardRequestSchema = z.object({ task: hex64, branch: branchIdSchema });

/** The content of a `land` command. */
export const landRequestSchema = discardRequestSchema.extend({
  revision: commitSchema,
  message: z.string().trim().min(1).max(taskLimits.messageLength),
  force: z.boolean(),
  /** Pushes the revision to a pull request. A branch that has an open one does so anyway. */
  pr: z.boolean().optional(),
  /** Left out, it stays as it was. */
  autoPush: z.boolean().optional(),
});
export type LandRequest = z.infer<typeof landRequestSchema>;

/** The content of an `auto_push` command. */
export const autoPushRequestSchema = discardRequestSchema.extend({ autoPush: z.boolean() });
export type AutoPushRequest = z.infer<typeof autoPushRequestSchema>;

/** The host's reply to `land`: why it changed nothing, or null if the revision has landed or is pushed. */
export const landResultSchema = jsonOf(z.object({ refusal: z.string().nullable() }));

/** The trailers by which a landed commit names its task and its revision. */
export const TASK_TRAILER = 'Wilco-Task';
export const REVISION_TRAILER = 'Wilco-Revision';

interface Landable {
  revision: { commit: string; check: Pick<Check, 'status'> | null };
  isBusy: boolean;
}

/** Why a revision cannot land now, as far as that is known without git. */
export function findLandingObstacle(
  { revision: { commit, check }, isBusy }: Landable,
  request: Pick<LandRequest, 'revision' | 'force'>,
): string | null {
  if (request.revision !== commit)
    return `${shortCommit(request.revision)} is not the newest revision. Review ${shortCommit(commit)}, and land that.`;
  if (isBusy) return 'An agent is still working on the task. Wait for it, or cancel its turn.';
  if (!check || check.status === 'passed' || request.force) return null;
  const cause = check.status === 'running' ? 'has not finished. Wait for it' : 'has failed. Ask for a fix';
  return `The check ${cause}, or land with --force.`;
}
