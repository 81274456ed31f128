// What the host needs from a forge's API. A failure that a person should see is a `ProblemError`.
import type { PullRequest } from '../../protocol/pull-requests.ts';

export interface ForgePullRequest {
  number: number;
  url: string;
  state: 'open' | 'merged' | 'closed';
  /** Its newest commit. For a moment after a push, that may still be the one before. */
  head: string;
  /** A person can change it on the forge. */
  baseBranch: string;
  /** Null until it is merged. */
  mergeCommit: string | null;
  /** False while the forge has not worked that out. */
  hasConflicts: boolean;
}

export interface ForgeCheck {
  name: string;
  /** `stopped`: it has not passed, but the code is not the cause, as when it was cancelled or waits for an approval. */
  status: 'running' | 'passed' | 'failed' | 'stopped';
  url: string | null;
  /** How long ago it ended, by the forge's clock. Null while it runs. */
  ageMs: number | null;
  /** What it reported, its files and lines, and the end of its log, in at most `maxLength` characters. */
  readLog(maxLength: number): Promise<string>;
}

export interface ForgeComment {
  /** Unique in the repository, and the same after an edit. At most 80 characters. */
  id: string;
  author: string;
  /** Such as `src/a.ts:12` or `src/a.ts:10-12`. Null if it is about the whole pull request. */
  place: string | null;
  /** The last lines of the diff that it is attached to. */
  hunk: string | null;
  /** Only what a reader sees on the page, so no HTML comments. */
  text: string;
}

export interface ForgeDiscussion extends Pick<PullRequest, 'review' | 'ignoredComments'> {
  /** Oldest first, and only from people with write access. Drafts and the text of an approval are left out. */
  comments: ForgeComment[];
}

export interface NewPullRequest {
  branch: string;
  baseBranch: string;
  title: string;
  body: string;
}

/** The pull requests of one repository, from the branches of that repository or of one fork. */
export interface Forge {
  /** Those that were ever opened from a branch, newest first. Never a cached answer. */
  listFrom(branch: string): Promise<ForgePullRequest[]>;
  create(request: NewPullRequest): Promise<ForgePullRequest>;
  read(number: number): Promise<ForgePullRequest>;
  /** The newest run of each check and each commit status. */
  readChecks(commit: string): Promise<ForgeCheck[]>;
  readDiscussion(number: number): Promise<ForgeDiscussion>;
}

/** Where a repository's remotes are. Each list has the address as it is configured, and then as git rewrites it. */
export interface ForgeAddresses {
  base: string[];
  push: string[];
}

/** Runs the owner's `gh` or `git`, from a PATH that no agent can write to. Undefined if it is missing or fails. */
export type RunOwnerProgram = (program: 'gh' | 'git', args: string[], input?: string) => Promise<string | undefined>;

export interface Forges {
  /** Undefined if the addresses are not those of a forge whose API the host knows. Makes no request. */
  find(addresses: ForgeAddresses, run: RunOwnerProgram): Forge | undefined;
}
