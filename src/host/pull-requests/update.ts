// What one poll does for a pull request, in order.
import { findAutoPush } from './auto-push.ts';
import { type PullRequestContext, report, save } from './context.ts';
import { findFeedback, type News, noteSameFiles, recordGitNews, recordNews } from './news.ts';
import { pushWanted } from './push.ts';

export interface Update {
  news: News;
  /** Whether it is time to look at a forge that only git can reach. */
  mayFetch: boolean;
  /** Whether a turn may be changing the task. What comes meanwhile goes to the agent together, afterwards. */
  isBusy: boolean;
  /** A check that failed before this time no longer waits for the others. */
  checksDueAt: number;
}

async function takeNextStep(context: PullRequestContext, { news, isBusy, checksDueAt }: Update): Promise<void> {
  const { record } = context;
  if (record.wanted) return pushWanted(context, record.wanted);
  if (record.shown.state !== 'open' && record.shown.state !== 'pushed') return;
  await noteSameFiles(context);
  if (isBusy) return;
  const feedback = await findFeedback(context, news, checksDueAt);
  if (feedback.length > 0) return report(context, feedback);
  const wanted = await findAutoPush(context);
  if (!wanted) return;
  save(context, { wanted });
  await pushWanted(context, wanted);
}

export async function update(context: PullRequestContext, given: Update): Promise<void> {
  const { record, status, forge } = context;
  const { news, mayFetch } = given;
  if (record.refused && record.refused.revision !== status.revision.commit) save(context, { refused: null });
  if (news.errors.length > 0 && !news.pull) throw news.errors[0];
  if (forge) await recordNews(context, news);
  else if (mayFetch && record.synced && !record.mergeCommit) await recordGitNews(context);
  if (record.mergeCommit) return;
  await takeNextStep(context, given);
  if (news.errors.length > 0) throw news.errors[0];
}
