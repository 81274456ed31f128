// Finds the revision that a task may push without being landed again.
import { findLandingObstacle } from '../../protocol/tasks.ts';
import { checkRevision } from '../tasks/landable.ts';
import { withTrailers } from '../tasks/owner-commit.ts';
import { listFiles } from '../tasks/text.ts';
import type { PullRequestContext } from './context.ts';
import { ProblemError } from './problem.ts';
import type { Wanted } from './push.ts';

/** These decide what CI runs, and which of the repository's secrets it gets. */
const CI_SETTINGS =
  /^(\.(github|gitea|forgejo|gitlab|circleci|buildkite|woodpecker)\/|\.(gitlab-ci|travis|drone|woodpecker)\.ya?ml$|(azure|bitbucket)-pipelines\.ya?ml$|Jenkinsfile$)/i;

/** Those that the task itself has changed since the last push. */
async function listChangedCiSettings({ owner, status }: PullRequestContext, head: string): Promise<string[]> {
  const { base, commit } = status.revision;
  const unpushed = (await owner.listChangedPaths(head, commit)).filter((path) => CI_SETTINGS.test(path));
  const own = new Set(unpushed.length > 0 ? await owner.listChangedPaths(base, commit) : []);
  return unpushed.filter((path) => own.has(path));
}

const needsReview = (reason: string): ProblemError =>
  new ProblemError('needs_review', `The newest revision was not pushed, because ${reason}.`, 'Review it, and land it.');

/** Call this only when no turn may change the task. */
export async function findAutoPush(context: PullRequestContext): Promise<Wanted | null> {
  const { task, branch, record, status } = context;
  const { shown, synced, refused, title } = record;
  const { commit: revision, base, isUnfinished } = status.revision;
  if (!shown.autoPush || !synced || refused || shown.revision === revision || status.conflict) return null;
  const landable = { ...status, isBusy: false };
  const request = { task, revision, force: false, message: `Revise: ${title}` };
  if (findLandingObstacle(landable, request)) return null;

  await checkRevision(context, branch, landable, request);
  if (isUnfinished) throw needsReview('its turn was cancelled or has failed');
  const settings = await listChangedCiSettings(context, synced.head);
  if (settings.length > 0) throw needsReview(`it changes what CI runs: ${listFiles(settings)}`);
  return { revision, base, body: null, message: withTrailers(request, status) };
}
