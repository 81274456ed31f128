// The operations by which a host reports on its tasks. Like the others in `host-operations.ts`, they may change freely.
import { z } from 'zod';
import { commitSchema } from './commits.ts';
import { diffLimits, diffStatSchema } from './diffs.ts';
import { eventSchema, hex64 } from './event.ts';
import type { OperationSignature } from './operations/definition.ts';
import { feedbackSchema, pullRequestLimits, pullRequestSchema } from './pull-requests.ts';
import { branchIdSchema, checkSchema, conflictFilesSchema } from './tasks.ts';

export const MAX_TASKS_PER_CALL = 100;

const name = z.string().min(1).max(1000);

/** An uploaded file: the list of changed files as JSON, and then the patch. */
const uploadedDiffSchema = diffStatSchema.extend({
  sha256: hex64,
  listBytes: z.int().positive().max(diffLimits.listBytes),
});
export type UploadedDiff = z.infer<typeof uploadedDiffSchema>;

const branchOriginSchema = z.object({
  id: branchIdSchema,
  name,
  repository: name,
  baseBranch: name.nullable(),
  /** The commit that the work began at. A repository that has it can take part. */
  start: commitSchema,
});
export type BranchOrigin = z.infer<typeof branchOriginSchema>;

const branchStatusSchema = branchOriginSchema.extend({
  /** Whether this host lands it. */
  isOwn: z.boolean(),
  /** The handle of its owner. */
  owner: z.string(),
  /** The agents that have made its revisions. */
  agents: z.array(z.object({ pubkey: hex64, name: z.string() })),
  /** Whether this host, or the turn that it named, may have the work. */
  mayJoin: z.boolean(),
  revision: z.object({
    commit: commitSchema,
    base: commitSchema,
    check: checkSchema.pick({ status: true }).nullable(),
    /** Null if the commits were too large to store. */
    packBytes: z.int().nullable(),
    /** The hash of its task's diff, if another person's host made it. That diff must be confirmed before it lands. */
    foreignDiff: hex64.nullable(),
    /** Whether the turn that made it was cancelled or has failed. */
    isUnfinished: z.boolean(),
  }),
  conflict: z.object({ with: z.enum(['base', 'agent']), agent: hex64 }).nullable(),
  pullRequest: pullRequestSchema.nullable(),
  /** `command` is the owner's signed `discard`. */
  outcome: z
    .object({ type: z.enum(['landed', 'discarded']), commit: commitSchema.nullable(), command: eventSchema.nullable() })
    .nullable(),
});
export type BranchStatus = z.infer<typeof branchStatusSchema>;

const taskStatusSchema = z.object({
  id: hex64,
  /** How many it has. */
  revisions: z.int(),
  /** Whether a turn that may change it is running or about to. */
  isBusy: z.boolean(),
  branches: z.array(branchStatusSchema),
});
export type TaskStatus = z.infer<typeof taskStatusSchema>;

const onBranch = z.object({ task: hex64, branch: branchIdSchema });
const nothing = z.object({});

export const hostTaskOperations = {
  tasks: {
    summary: "Get the status of tasks, for the turn of `delivery` if any. One that is not this host's is left out.",
    input: z.object({ ids: z.array(hex64).max(MAX_TASKS_PER_CALL), delivery: hex64.optional() }),
    output: z.array(taskStatusSchema),
  },
  revision: {
    summary: 'Add a revision. Safe to repeat. A `conflict` means that another came first, so this must be made again.',
    input: z.object({
      delivery: hex64,
      /** How many revisions the task had when this was made. Null if the agent has no worktree. */
      after: z.int().nullable(),
      branch: branchOriginSchema.nullable(),
      commit: commitSchema,
      base: commitSchema,
      diffs: z.object({ task: uploadedDiffSchema, turn: uploadedDiffSchema }),
      /** The hash of an uploaded git pack, with which another host gets the commits since the branch's start. */
      pack: hex64.nullable(),
      hasCheck: z.boolean(),
    }),
    output: nothing,
  },
  pack: {
    summary: "Read a page of the pack of a branch's revision.",
    input: onBranch.extend({ revision: commitSchema, delivery: hex64.optional(), offset: z.int().nonnegative() }),
    output: z.object({ base64: z.string() }),
  },
  check: {
    summary: "Save the result of an automatic turn's check, or null if the agent no longer has one. Safe to repeat.",
    input: z.object({ delivery: hex64, check: checkSchema.nullable() }),
    output: nothing,
  },
  conflict: {
    summary: "Report that a turn's work cannot be merged into its branch, or with null that it now has been.",
    input: z.object({
      delivery: hex64,
      branch: branchIdSchema,
      files: conflictFilesSchema.nullable(),
      /** Keeps the conflict from going back to the agent by itself. */
      waitsForOwner: z.boolean().optional(),
    }),
    output: nothing,
  },
  baseConflict: {
    summary: 'Report that a branch did not land, because it conflicts with its base.',
    input: onBranch.extend({ files: conflictFilesSchema }),
    output: nothing,
  },
  landed: {
    summary: 'Report that a branch has landed. Safe to repeat.',
    input: onBranch.extend({ commit: commitSchema, isByCommand: z.boolean() }),
    output: nothing,
  },
  pullRequest: {
    summary: "Report a branch's pull request, and hand its new feedback to an agent. Safe to repeat.",
    input: onBranch.extend({
      pullRequest: pullRequestSchema.nullable(),
      feedback: z.array(feedbackSchema).max(pullRequestLimits.feedbackPerTurn).default([]),
    }),
    output: nothing,
  },
  pullRequests: {
    summary: "List the pull requests of this host's branches that have not ended.",
    input: nothing,
    output: z.array(onBranch.extend({ repository: name, pullRequest: pullRequestSchema })),
  },
  description: {
    summary: "Get what a pull request says of a revision. `request` is empty if the branch's owner cannot read it.",
    input: onBranch.extend({ revision: commitSchema }),
    output: z.object({ request: z.string(), check: checkSchema.nullable() }),
  },
  lastTurn: {
    summary: "Find an agent's last turn in the task whose id begins with a prefix.",
    input: z.object({ agent: hex64, prefix: z.string().regex(/^[0-9a-f]{12,64}$/) }),
    output: z.object({ turn: z.object({ task: hex64, delivery: hex64 }).nullable() }),
  },
} as const satisfies Record<string, OperationSignature>;
