// The host's record of a task's branches. It is in the owner's `.git`, so it moves with the repository, and no agent can
// change it.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { listFolder, readJson, writeJson } from '../../home/files.ts';
import { commitSchema } from '../../protocol/commits.ts';
import { digest, hex64 } from '../../protocol/event.ts';
import { problemSchema, pullRequestSchema } from '../../protocol/pull-requests.ts';
import { branchIdSchema } from '../../protocol/tasks.ts';

/** What a turn left that the relay has not confirmed: a commit on the branch, or else its conflicts. */
const unsentSchema = z.object({
  delivery: hex64,
  agent: hex64,
  hasCheck: z.boolean(),
  commit: commitSchema.nullable(),
  conflicts: z.array(z.string()),
});
export type Unsent = z.infer<typeof unsentSchema>;

const landedSchema = z.object({
  type: z.literal('landed'),
  revision: commitSchema,
  /** Null if it landed on another host. */
  commit: commitSchema.nullable(),
  /** False if the owner merged it with git. */
  isByCommand: z.boolean(),
});

/** A commit on the remote's branch, and the commit of the task's that has the same files. */
const pairSchema = z.object({ head: commitSchema, commit: commitSchema });

const pullRequestRecordSchema = z.object({
  /** What the relay is told. */
  shown: pullRequestSchema,
  /** The remote that has the base branch, and the one that is pushed to. They differ for a fork. */
  baseRemote: z.string(),
  pushRemote: z.string(),
  /** The names of the two branches there. */
  baseBranch: z.string(),
  branch: z.string(),
  title: z.string(),
  /** A revision that was landed and is not in an open pull request yet. Without a `body`, it opens none. */
  wanted: z
    .object({ revision: commitSchema, base: commitSchema, message: z.string(), body: z.string().nullable() })
    .nullable(),
  /** Saved before a push, so that after a crash its commit is not taken for a person's. */
  pushing: pairSchema.extend({ onto: commitSchema.nullable() }).nullable(),
  /** The remote's branch as it was last seen. The task must have `commit` before it pushes again. */
  synced: pairSchema.nullable(),
  /** Why a revision was not pushed, if trying again would not help. */
  refused: z.object({ revision: commitSchema, problem: problemSchema }).nullable(),
  /** The keys of the feedback that has gone to an agent. */
  heard: z.array(z.string()),
  mergeCommit: commitSchema.nullable(),
});
export type PullRequestRecord = z.infer<typeof pullRequestRecordSchema>;

const branchSchema = z.object({
  /** Names its ref. */
  key: branchIdSchema,
  /** Its id on the relay. That is `key` unless it has joined a branch that was begun elsewhere. */
  id: branchIdSchema,
  name: z.string(),
  baseBranch: z.string().nullable(),
  start: commitSchema,
  /** Its tip: the newest commit that was put in `unsent`, or that came from the relay. It is saved before a ref moves. */
  reported: commitSchema,
  /** The newest commit whose files the relay is known to have. */
  published: commitSchema.optional(),
  /** Stands for a base branch whose history was rewritten, once the work has merged it. */
  rewrittenBase: commitSchema.optional(),
  unsent: z.array(unsentSchema),
  /** The agents that have a worktree for it, by the name that its folder has. `isKept` marks one that has to stay. */
  worktrees: z.array(z.object({ name: z.string(), isKept: z.boolean() })),
  /** The commits that were last found not to be merged. */
  unmerged: z.object({ tip: commitSchema, base: commitSchema }).nullable(),
  /** Saved before the base branch moves, so that a crash cannot lead to a second commit. */
  landing: z.object({ revision: commitSchema, commit: commitSchema }).nullable(),
  pullRequest: pullRequestRecordSchema.optional(),
  outcome: z.union([landedSchema, z.object({ type: z.literal('discarded') })]).nullable(),
});
export type LocalBranch = z.infer<typeof branchSchema>;

const folderIn = (commonDir: string): string => join(commonDir, 'wilco', 'tasks');

export const listTasksIn = (commonDir: string): string[] =>
  listFolder(folderIn(commonDir)).flatMap((name) => /^([0-9a-f]{64})\.json$/.exec(name)?.[1] ?? []);

export const hasTaskIn = (commonDir: string, task: string): boolean =>
  existsSync(join(folderIn(commonDir), `${task}.json`));

/** The ref with all of a branch's work. The owner may delete, move or check out the branch itself. */
export const tipRefOf = ({ key }: LocalBranch): string => `refs/wilco/tasks/${key}`;

/** The ref that keeps the commits of a branch's pull request. */
export const pullRefOf = ({ key }: LocalBranch): string => `refs/wilco/pulls/${key}`;

/** The remote's base branch as it was last fetched. The owner's own remote-tracking branches are left alone. */
export const remoteBaseRefOf = ({ baseBranch, pullRequest }: Pick<LocalBranch, 'baseBranch' | 'pullRequest'>): string =>
  `refs/wilco/bases/${digest(pullRequest?.baseBranch ?? baseBranch ?? '').slice(0, 32)}`;

/** One task's branches in one repository. At most one of them has no outcome. Hold the task's lock to change it. */
export class BranchFile {
  readonly #path: string;
  #branches: LocalBranch[];

  constructor(commonDir: string, task: string) {
    this.#path = join(folderIn(commonDir), `${task}.json`);
    this.#branches = readJson(this.#path, z.array(branchSchema)) ?? [];
  }

  get all(): LocalBranch[] {
    return this.#branches;
  }

  get open(): LocalBranch | undefined {
    return this.#branches.find(({ outcome }) => outcome === null);
  }

  add(branch: LocalBranch): void {
    this.#save([...this.#branches, branch]);
  }

  /** Changes `branch` itself too, so that its holders see the change. */
  update(branch: LocalBranch, changes: Partial<LocalBranch>): void {
    Object.assign(branch, changes);
    this.#save(this.#branches);
  }

  remove(branch: LocalBranch): void {
    this.#save(this.#branches.filter((it) => it !== branch));
  }

  #save(branches: LocalBranch[]): void {
    if (branches.length > 0) writeJson(this.#path, branches);
    else rmSync(this.#path, { force: true });
    this.#branches = branches;
  }
}
