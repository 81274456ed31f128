// Reads what has happened to a pull request, and hands it on. The reading needs no lock, so an outage holds up no turn.
import { type Feedback, pullRequestLimits } from '../../protocol/pull-requests.ts';
import { mergeCommits } from '../tasks/merge.ts';
import { type PullRequestContext, save, show } from './context.ts';
import {
  checkFeedback,
  checkKey,
  commentFeedback,
  commitsFeedback,
  conflictFeedback,
  findDueFailures,
  LOG_LENGTH,
  summarizeChecks,
  takeOneTurn,
} from './feedback.ts';
import { fetchBase, followBranch, hasPushedWork, recordPushed, recordState } from './follow.ts';
import type { Forge, ForgeCheck, ForgeDiscussion, ForgePullRequest } from './forge.ts';

const LOGS_PER_TURN = Math.floor(pullRequestLimits.turnLength / pullRequestLimits.feedbackLength);

/** A part is missing if it could not be read, or no longer matters. */
export interface News {
  pull?: ForgePullRequest;
  checks?: ForgeCheck[];
  discussion?: ForgeDiscussion;
  errors: unknown[];
}

/** Never rejects. A token that may not read one part must not hold back the others. */
export async function readNews(forge: Forge, number: number): Promise<News> {
  const errors: unknown[] = [];
  const keep = (error: unknown): undefined => void errors.push(error);
  const pull = await forge.read(number).catch(keep);
  if (!pull || pull.state === 'closed') return { pull, errors };
  const checks = await forge.readChecks(pull.head).catch(keep);
  const discussion = pull.state === 'open' ? await forge.readDiscussion(number).catch(keep) : undefined;
  return { pull, checks, discussion, errors };
}

export async function recordNews(context: PullRequestContext, { pull, checks, discussion }: News): Promise<void> {
  const { record } = context;
  if (!pull) return;
  await recordState(context, pull);
  const isOpen = pull.state === 'open';
  if (isOpen && pull.head !== record.synced?.head) await followBranch(context);
  if (discussion) show(context, { review: discussion.review, ignoredComments: discussion.ignoredComments });
  // Just after a push, the forge may still tell of the commit before.
  if (isOpen && pull.head !== record.synced?.head) return;
  show(context, { hasConflicts: isOpen && pull.hasConflicts, ...(checks && { checks: summarizeChecks(checks) }) });
}

/** A revision that only brought in a person's commits needs no push. */
export async function noteSameFiles(context: PullRequestContext): Promise<void> {
  const { owner, record, status } = context;
  const { commit } = status.revision;
  if (!record.synced || record.shown.revision === commit || !(await owner.resolve(commit))) return;
  const { head } = record.synced;
  if ((await hasPushedWork(context, commit)) && (await owner.hasSameFiles(head, commit)))
    await recordPushed(context, head, commit);
}

/** None if a revision that is not pushed yet has resolved it. */
async function findConflict(context: PullRequestContext, head: string): Promise<Feedback[]> {
  const { owner, branch, record } = context;
  const { key } = conflictFeedback(head, []);
  if (!record.shown.hasConflicts || record.heard.includes(key)) return [];
  const base = await fetchBase(context);
  const files = base && (await mergeCommits(owner, base, branch.reported)).conflicts;
  if (files) return [conflictFeedback(head, files)];
  if (record.shown.revision !== context.status.revision.commit) save(context, { heard: [...record.heard, key] });
  return [];
}

/** What the agent has not had yet. A failed check waits up to `waitMs` for the others. */
export async function findFeedback(context: PullRequestContext, news: News, waitMs: number): Promise<Feedback[]> {
  const { owner, branch, record } = context;
  if (!record.synced) return [];
  const { head, commit } = record.synced;
  const heard = new Set(record.heard);
  const found = (await owner.contains(branch.reported, commit)) ? [] : [commitsFeedback(commit)];
  found.push(...(await findConflict(context, head)));
  const failures = news.pull?.head === head ? findDueFailures(news.checks ?? [], waitMs) : [];
  for (const check of failures.filter((it) => !heard.has(checkKey(head, it))).slice(0, LOGS_PER_TURN))
    found.push(checkFeedback(head, check, await check.readLog(LOG_LENGTH)));
  const comments = news.discussion?.comments.map(commentFeedback) ?? [];
  return takeOneTurn([...found, ...comments].filter(({ key }) => !heard.has(key)));
}
