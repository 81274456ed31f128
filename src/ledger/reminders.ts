// What a task waits for once its agents have stopped, and when to remind someone of it.
import { needsOwner, type ProblemCode } from '../protocol/pull-requests.ts';
import { isUnlanded, type TaskBranch } from './tasks.ts';

/** `merge`: its pull request has the newest revision. `closed`: it had, and was closed. */
export type WaitReason = 'review' | 'merge' | 'closed' | 'conflict' | 'problem';

/** One thing that a person must do about one revision. */
export interface Wait {
  person: string;
  branch: string;
  revision: string;
  reason: WaitReason;
  /** Which problem it is. */
  code?: ProblemCode;
}

/** `dueAt` is null once the person has been reminded. */
export interface TimedWait extends Wait {
  since: number;
  dueAt: number | null;
}

/** Its id is its task's. */
export interface Reminder {
  id: string;
  waits: TimedWait[];
}

export interface WaitFacts {
  branches: TaskBranch[];
  /** Whether a delivery is open. Whatever holds that up has notifications of its own. */
  isBusy: boolean;
  ownerOf(agent: string): string;
  /** Whether the branch's pull request has its newest revision. */
  isPushed(branch: TaskBranch): boolean;
}

export const waitKey = ({ person, branch, revision, reason, code }: Wait): string =>
  [person, branch, revision, code ?? reason].join();

/** As in `taskStateOf`, a conflict or a problem comes before any review. */
export function waitsOf({ branches, isBusy, ownerOf, isPushed }: WaitFacts): Wait[] {
  if (isBusy) return [];
  const waitOn = ({ id, revision, owner }: TaskBranch, reason: WaitReason, person = owner): Wait => ({
    person,
    branch: id,
    revision,
    reason,
  });
  const toFix = branches.flatMap((branch) => {
    const { outcome, conflict, pullRequest } = branch;
    if (outcome) return [];
    if (conflict?.with === 'agent') return waitOn(branch, 'conflict', ownerOf(conflict.agent));
    const problem = pullRequest?.problem;
    return problem && needsOwner(problem) ? { ...waitOn(branch, 'problem'), code: problem.code } : [];
  });
  if (toFix.length > 0) return toFix;
  return branches.filter(isUnlanded).map((branch) => {
    if (!isPushed(branch)) return waitOn(branch, 'review');
    return waitOn(branch, branch.pullRequest?.state === 'closed' ? 'closed' : 'merge');
  });
}

/** A wait outlasts whatever only hides it for a while, such as a turn that changes no file, or an outage. */
function isOver({ revision, reason }: Wait, branch: TaskBranch | undefined): boolean {
  if (!branch || branch.outcome || branch.revision !== revision) return true;
  if (reason === 'conflict') return branch.conflict?.with !== 'agent';
  return reason === 'problem' && !branch.pullRequest?.problem;
}

/** A wait that has had its reminder is kept until it is over. Any other starts again after an interruption. */
export function updateWaits(before: TimedWait[], facts: WaitFacts, now: number, delay: number): TimedWait[] {
  const current = waitsOf(facts);
  const keysOf = (waits: Wait[]): Set<string> => new Set(waits.map(waitKey));
  const currentKeys = keysOf(current);
  const branchOf = ({ branch }: Wait): TaskBranch | undefined => facts.branches.find(({ id }) => id === branch);
  const kept = before.filter((it) => (it.dueAt === null ? !isOver(it, branchOf(it)) : currentKeys.has(waitKey(it))));
  const keptKeys = keysOf(kept);
  const begun = current.filter((it) => !keptKeys.has(waitKey(it)));
  return [...kept, ...begun.map((it) => ({ ...it, since: now, dueAt: Math.ceil(now + delay) }))];
}

export function nextDueAt({ waits }: Reminder): number | null {
  const times = waits.flatMap(({ dueAt }) => dueAt ?? []);
  return times.length > 0 ? Math.min(...times) : null;
}
