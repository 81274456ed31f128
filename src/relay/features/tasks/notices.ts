// What a task's thread is told about its branches and their pull requests.
import type { TaskBranch } from '../../../ledger/tasks.ts';
import { shortCommit } from '../../../protocol/commits.ts';
import { shortId } from '../../../protocol/explain.ts';
import type { Feedback, PullRequest } from '../../../protocol/pull-requests.ts';
import type { Transaction } from '../../core/transaction.ts';
import { postThreadNotice } from '../deliveries/notices.ts';
import { requireRevision, requireTask } from './records.ts';

/** A host supplies these names, so they must not end the code span. */
const code = (name: string): string => `\`${name.replace(/[`\p{Cc}]/gu, "'")}\``;

const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

const nameOf = ({ number }: PullRequest): string => (number === null ? 'The pull request' : `Pull request #${number}`);

function post(tx: Transaction, branch: TaskBranch, notice: string, ...sentences: string[]): void {
  const { id, channel } = requireTask(tx, branch.task);
  postThreadNotice(tx, { channel, thread: id }, { code: notice, text: sentences.filter(Boolean).join(' '), tags: [] });
}

function describeMerge(tx: Transaction, branch: TaskBranch, pullRequest: PullRequest, commit: string): string {
  const merged = `${nameOf(pullRequest)} was merged as \`${shortCommit(commit)}\`.`;
  const newest = requireRevision(tx, branch.revision);
  if (newest.commit === pullRequest.revision) return merged;
  return `${merged} Revision ${newest.number} is not in it, and is kept on ${code(branch.name)}. Ask its agent here to go on with it.`;
}

export function announceOutcome(
  tx: Transaction,
  branch: TaskBranch,
  { type, by, commit }: NonNullable<TaskBranch['outcome']>,
): void {
  const { name, baseBranch, pullRequest } = branch;
  const who = by && tx.directory.nameOf(by);
  if (commit && pullRequest?.state === 'merged') post(tx, branch, type, describeMerge(tx, branch, pullRequest, commit));
  else if (commit) {
    const how = who ? `${who} landed ${code(name)} on` : `${code(name)} was merged into`;
    post(tx, branch, type, `${how} ${code(baseBranch ?? '')} as \`${shortCommit(commit)}\`.`);
  } else {
    const isOpen = pullRequest?.state === 'open';
    post(tx, branch, type, `${who} discarded ${code(name)}.`, isOpen ? `${nameOf(pullRequest)} stays open.` : '');
  }
}

/** Says that a pull request has opened or closed. Its merge is announced as the branch's outcome. */
export function announcePullRequest(tx: Transaction, branch: TaskBranch, after: PullRequest): void {
  const { state, number, url } = after;
  const before = branch.pullRequest;
  const isSame = before?.number === number;
  if (isSame && before.state === state) return;
  const link = url === null ? '' : `<${new URL(url).href}>`;
  const id = shortId(branch.task);
  if (state === 'open') post(tx, branch, 'pull_request', `${nameOf(after)} is open${isSame ? ' again' : ''}:`, link);
  if (state === 'pushed')
    post(tx, branch, 'pull_request', `${code(branch.name)} is pushed.`, link && `Open its pull request: ${link}`);
  if (state === 'closed') {
    const fix = `Run \`wilco land ${id} --pr\` to open another, or \`wilco discard ${id}\`.`;
    post(tx, branch, 'closed', `${nameOf(after)} was closed without being merged. The work is kept.`, fix);
  }
}

/** Only counts, since the channel's readers may have no access to the repository. */
export function announceFeedback(tx: Transaction, branch: TaskBranch, feedback: Feedback[], agent: string): void {
  const [checks, comments, conflicts, commits] = (['check', 'comment', 'conflict', 'commits'] as const).map(
    (type) => feedback.filter((it) => it.type === type).length,
  );
  const news = [
    checks ? count(checks, 'failed check') : [],
    comments ? count(comments, 'new comment') : [],
    conflicts ? 'a conflict with its base' : [],
    commits ? 'commits that someone pushed' : [],
  ].flat();
  const subject = branch.pullRequest ? nameOf(branch.pullRequest) : code(branch.name);
  const list = new Intl.ListFormat('en-GB').format(news);
  post(tx, branch, 'feedback', `${subject} has ${list}, for ${tx.directory.nameOf(agent)}.`);
}
