// Finds or creates the branch that a turn works on, and the commits that its worktree must have.
import { basename } from 'node:path';
import { shortCommit } from '../../protocol/commits.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import type { BranchStatus, TaskStatus } from '../../protocol/host-task-operations.ts';
import { randomHex } from '../../protocol/keys.ts';
import type { OwnerRepository } from '../worktrees/owner-repository.ts';
import { HEADS, type Refs } from '../worktrees/refs.ts';
import type { SetUpFailure } from '../worktrees/set-up.ts';
import { baseTipOf, findJoinable, findRemote, followRemote, hasOpenPullRequest, moveRefs } from './branch.ts';
import { type LocalBranch, remoteBaseRefOf } from './branch-file.ts';
import { branchNameFor, freeName } from './branch-name.ts';
import type { TaskContext } from './context.ts';
import { commitReplacing } from './merge.ts';

export interface TurnOnTask {
  agent: { pubkey: string; name: string };
  delivery: string;
  request: string;
  /** The branch that the agent had in this thread, when each agent had its own. */
  oldBranch: string;
  /** The revision that has landed, if the agent's worktree was kept and still has it. */
  landed?: string;
}

export interface OpenedBranch {
  tip: string;
  /** To merge into the worktree, in order. */
  commits: string[];
  failures: SetUpFailure[];
}

const BRING_IN = "bring in the task's earlier work";
const USUAL_BASES = ['main', 'master'];

/** A follow-up goes where the task's earlier work went. A checkout on no branch, or on another task's, is only visiting. */
async function chooseBase(owner: OwnerRepository, refs: Refs, { branches }: TaskStatus): Promise<string | null> {
  const name = basename(owner.repository.root);
  const earlier = branches.findLast((it) => it.outcome?.type === 'landed' && it.repository === name)?.baseBranch;
  if (earlier && refs.has(HEADS + earlier)) return earlier;
  const current = await owner.currentBranch();
  return current && !current.startsWith('wilco/') ? current : (USUAL_BASES.find((it) => refs.has(HEADS + it)) ?? null);
}

/** Nothing recorded where an old branch began, and the owner may be elsewhere by now. This is the branch nearest to it. */
async function findNearestBase(
  owner: OwnerRepository,
  refs: Refs,
  old: string,
  preferred: string | null,
): Promise<string | null> {
  let nearest = { name: null as string | null, distance: Number.POSITIVE_INFINITY };
  for (const name of [preferred, ...USUAL_BASES]) {
    const tip = name && refs.get(HEADS + name);
    const distance = tip ? Number(await owner.git(['rev-list', '--count', old, `^${tip}`])) : nearest.distance;
    if (distance < nearest.distance) nearest = { name, distance };
  }
  return nearest.name;
}

/** The remote's base branch, if the task's earlier work was merged there and the owner has not pulled it yet. */
async function findUnpulledBase(
  owner: OwnerRepository,
  { branches }: TaskStatus,
  baseBranch: string | null,
  ownBase: string,
): Promise<string | undefined> {
  const merged = branches.findLast((it) => it.baseBranch === baseBranch && it.pullRequest?.state === 'merged');
  const commit = merged?.outcome?.commit;
  if (!commit) return undefined;
  const remoteBase = remoteBaseRefOf({ baseBranch });
  // The pull request may have been given another base.
  const start = await owner.resolve((await owner.contains(remoteBase, commit)) ? remoteBase : commit);
  return start && !(await owner.contains(ownBase, start)) ? start : undefined;
}

/** Work that the agent did in another repository must not silently go missing. */
function checkSameRepository({ owner }: TaskContext, { branches }: TaskStatus, { agent }: TurnOnTask): void {
  const own = branches.find(
    (it) => !it.outcome && it.mayJoin && it.agents.some(({ pubkey }) => pubkey === agent.pubkey),
  );
  if (!own) return;
  const cause = `This task's work is on ${own.name} in the repository ${own.repository}, but ${agent.name} now works in ${owner.repository.root}.`;
  const fix = `To go on with it, run \`wilco agents edit ${agent.name} --cwd\` with that repository. Or land or discard it, or ask in a new thread.`;
  throw new WilcoError('conflict', `${cause} ${fix}`);
}

/** Says why a branch in what looks like the same repository is left out. */
function explainLeftOut({ owner, file }: TaskContext, { branches }: TaskStatus): SetUpFailure[] {
  const { root } = owner.repository;
  return branches
    .filter(
      ({ id, outcome, repository }) =>
        !outcome && repository === basename(root) && !file.all.some((it) => it.id === id),
    )
    .map(({ name, start, mayJoin }) => ({
      task: BRING_IN,
      cause: mayJoin
        ? `${name} began at ${shortCommit(start)}, which ${root} lacks. Fetch that commit there, and ask again.`
        : `${name} is only for its agents' owner and the people whom they answer.`,
    }));
}

async function createBranch(context: TaskContext, status: TaskStatus, turn: TurnOnTask): Promise<LocalBranch> {
  const { task, owner, file } = context;
  const [remote, { refs }, head] = await Promise.all([findJoinable(context, status), owner.listRefs(), owner.head()]);
  if (!remote) checkSameRepository(context, status, turn);
  const isFirst = status.branches.length === 0 && file.all.length === 0;
  const old = isFirst ? refs.get(HEADS + turn.oldBranch) : undefined;
  // Another host's name for the branch is not trusted to be a name of Wilco's.
  const remoteName = remote && /^wilco\/[a-z0-9-]+$/.test(remote.name) ? remote.name : undefined;
  const usualBase = remote ? remote.baseBranch : await chooseBase(owner, refs, status);
  const baseBranch = old ? await findNearestBase(owner, refs, old, usualBase) : usualBase;
  const isReopened = status.branches.some(({ outcome }) => outcome) || file.all.length > 0;
  const ownBase = ((isReopened || old) && baseBranch !== null && refs.get(HEADS + baseBranch)) || head;
  const newStart = (await findUnpulledBase(owner, status, baseBranch, ownBase)) ?? ownBase;
  const start = remote?.start ?? (old && (await owner.mergeBase(newStart, old))) ?? newStart;
  const key = randomHex(16);
  const branch: LocalBranch = {
    ...{ key, id: remote?.id ?? key, baseBranch, start, reported: start },
    name: old
      ? turn.oldBranch
      : freeName(remoteName ?? branchNameFor(turn.request, task), (it) => refs.has(HEADS + it)),
    ...{ unsent: [], worktrees: [], unmerged: null, landing: null, outcome: null },
  };
  file.add(branch);
  return branch;
}

/** The remote's, if the work is bound for a pull request or already builds on more than the owner has pulled. */
async function findConflictingBase(
  owner: OwnerRepository,
  branch: LocalBranch,
  base: string,
): Promise<string | undefined> {
  const own = await baseTipOf(owner, branch);
  if (!branch.pullRequest?.synced) return own;
  const landsHere = !hasOpenPullRequest(branch) && own && (await owner.contains(own, base));
  return landsHere ? own : owner.resolve(remoteBaseRefOf(branch));
}

/** What a worktree merges to get the base branch. Commits that the owner has since dropped from that must not come back. */
async function findNewBase(
  { owner, file }: TaskContext,
  branch: LocalBranch,
  { revision }: BranchStatus,
): Promise<string | undefined> {
  const baseTip = await findConflictingBase(owner, branch, revision.base);
  const isRewritten =
    baseTip && (await owner.resolve(revision.base)) && !(await owner.contains(baseTip, revision.base));
  if (!isRewritten) return baseTip;
  file.update(branch, { rewrittenBase: await commitReplacing(owner, revision.base, baseTip) });
  return branch.rewrittenBase;
}

/** A relay that was restored from a backup may have lost the newest revisions. */
async function noteLostRevisions(
  { owner, file }: TaskContext,
  branch: LocalBranch,
  remote?: BranchStatus,
): Promise<void> {
  const { published, start } = branch;
  const known = remote?.revision.commit ?? start;
  if (published && published !== known && (await owner.contains(published, known)))
    file.update(branch, { published: known });
}

export async function openBranch(context: TaskContext, status: TaskStatus, turn: TurnOnTask): Promise<OpenedBranch> {
  const { owner, file } = context;
  const branch = file.open ?? (await createBranch(context, status, turn));
  const { name, pubkey } = turn.agent;
  if (!branch.worktrees.some((it) => it.name === name))
    file.update(branch, { worktrees: [...branch.worktrees, { name, isKept: false }] });

  const remote = await findRemote(context, status, branch);
  const failures = remote ? [] : explainLeftOut(context, status);
  const others: Array<string | undefined> = [];
  try {
    if (remote) others.push(await followRemote(context, branch, remote, turn.delivery));
  } catch (error) {
    if (error instanceof WilcoError && error.retryable) throw error;
    failures.push({ task: BRING_IN, cause: messageOf(error) });
  }
  await noteLostRevisions(context, branch, remote);
  if ((await moveRefs(owner, branch)) === 'ownersCommits') others.push(await owner.resolve(HEADS + branch.name));
  if (remote?.conflict?.with === 'base' && remote.conflict.agent === pubkey)
    others.push(await findNewBase(context, branch, remote));
  const tip = branch.reported;
  const pushed = branch.pullRequest?.synced?.commit;
  if (pushed && !(await owner.contains(tip, pushed))) others.push(pushed);
  const first = turn.landed ? await commitReplacing(owner, turn.landed, tip) : tip;
  return { tip, commits: [first, ...others.filter((it) => it !== undefined)], failures };
}
