// What one poll does for a pull request, in order.
import { takesPushes } from '../../protocol/pull-request-lines.ts';
import { findAutoPush } from './auto-push.ts';
import { type PullRequestContext, report, save } from './context.ts';
import { followBase, followBranch } from './follow.ts';
import { findFeedback, type News, noteSameFiles, recordNews } from './news.ts';
import { pushWanted } from './push.ts';

export interface Update {
  news: News;
  /** Whether it is time to look at a forge that only git can reach. */
  mayFetch: boolean;
  /** Whether a turn may be changing the task. What comes meanwhile goes to the agent together, afterwards. */
  isBusy: boolean;
  /** How long a failed check waits for the others. */
  checksWaitMs: number;
}

async function takeNextStep(context: PullRequestContext, { news, isBusy, checksWaitMs }: Update): Promise<void> {
  const { record } = context;
  if (record.wanted) return pushWanted(context, record.wanted);
  if (isBusy || !takesPushes(record.shown)) return;
  const feedback = await findFeedback(context, news, checksWaitMs);
  if (feedback.length > 0) return report(context, feedback);
  // This is not saved, so that each try asks again whether the owner allows it.
  const wanted = await findAutoPush(context);
  if (wanted) await pushWanted(context, wanted);
}

export async function update(context: PullRequestContext, given: Update): Promise<void> {
  const { record, status, forge } = context;
  const { news, mayFetch } = given;
  if (record.refused && record.refused.revision !== status.revision.commit) save(context, { refused: null });
  if (news.errors.length > 0 && !news.pull) throw news.errors[0];
  if (forge) await recordNews(context, news);
  else if (mayFetch && record.synced && !record.mergeCommit) {
    await followBranch(context);
    await followBase(context);
  }
  await noteSameFiles(context);
  if (record.mergeCommit) return;
  await takeNextStep(context, given);
  if (news.errors.length > 0) throw news.errors[0];
}
