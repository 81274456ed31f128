// What a task waits for from a person, and when to remind someone of it.
import { needsOwner, type ProblemCode } from '../protocol/pull-requests.ts';
import type { Delivery } from './delivery.ts';
import { isUnlanded, type TaskBranch } from './tasks.ts';

/** One thing that a person must do about one revision. */
interface BranchWait {
  person: string;
  branch: string;
  revision: string;
  /** `merge`: its pull request has the newest revision. `closed`: it had, and was closed. */
  reason: 'review' | 'merge' | 'closed' | 'conflict' | 'problem';
  /** Which problem it is. */
  code?: ProblemCode;
}

/** A message that asks a person a question. Unlike a runtime's question, it has no notification of its own. */
interface QuestionWait {
  person: string;
  message: string;
  reason: 'question';
}

export type Wait = BranchWait | QuestionWait;

/** `dueAt` is null once the person has been reminded. */
export type TimedWait = Wait & { since: number; dueAt: number | null };

/** Its id is its task's. */
export interface Reminder {
  id: string;
  waits: TimedWait[];
}

export interface WaitFacts {
  branches: TaskBranch[];
  /** Its open deliveries. Whatever holds up an agent's has notifications of its own. */
  open: Array<Pick<Delivery, 'to' | 'recipientType' | 'message'>>;
  ownerOf(agent: string): string;
  /** Whether the branch's pull request has its newest revision. */
  isPushed(branch: TaskBranch): boolean;
}

export function waitKey(wait: Wait): string {
  const subject = wait.reason === 'question' ? [wait.message] : [wait.branch, wait.revision, wait.code ?? wait.reason];
  return [wait.person, ...subject].join();
}

/** As in `taskStateOf`, a conflict or a problem comes before any review. */
function branchWaitsOf({ branches, ownerOf, isPushed }: WaitFacts): BranchWait[] {
  const waitOn = ({ id, revision, owner }: TaskBranch, reason: BranchWait['reason'], person = owner): BranchWait => ({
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
  return branches.filter(isUnlanded).flatMap((branch) => {
    const { pullRequest } = branch;
    // It has been reviewed, and its host keeps trying to open the pull request.
    if (pullRequest?.state === 'opening' && pullRequest.problem) return [];
    if (!isPushed(branch)) return waitOn(branch, 'review');
    return waitOn(branch, pullRequest?.state === 'closed' ? 'closed' : 'merge');
  });
}

export function waitsOf(facts: WaitFacts): Wait[] {
  if (facts.open.length === 0) return branchWaitsOf(facts);
  const questions = facts.open.filter(({ recipientType }) => recipientType === 'person');
  return questions.map(({ to, message }) => ({ person: to, message, reason: 'question' }));
}

/** A wait outlasts whatever only hides it for a while, such as a turn that changes no file, or an outage. */
function isOver(wait: Wait, { branches, open }: WaitFacts): boolean {
  if (wait.reason === 'question')
    return !open.some(({ to, message }) => to === wait.person && message === wait.message);
  const { revision, reason } = wait;
  const branch = branches.find(({ id }) => id === wait.branch);
  if (!branch || branch.outcome || branch.revision !== revision) return true;
  if (reason === 'conflict') return branch.conflict?.with !== 'agent';
  return reason === 'problem' && !branch.pullRequest?.problem;
}

/** A wait that has had its reminder is kept until it is over. Any other starts again after an interruption. */
export function updateWaits(before: TimedWait[], facts: WaitFacts, now: number, delay: number): TimedWait[] {
  const current = waitsOf(facts);
  const keysOf = (waits: Wait[]): Set<string> => new Set(waits.map(waitKey));
  const currentKeys = keysOf(current);
  const kept = before.filter((it) => (it.dueAt === null ? !isOver(it, facts) : currentKeys.has(waitKey(it))));
  const keptKeys = keysOf(kept);
  const begun = current.filter((it) => !keptKeys.has(waitKey(it)));
  return [...kept, ...begun.map((it) => ({ ...it, since: now, dueAt: Math.ceil(now + delay) }))];
}

export function nextDueAt({ waits }: Reminder): number | null {
  const times = waits.flatMap(({ dueAt }) => dueAt ?? []);
  return times.length > 0 ? Math.min(...times) : null;
}
