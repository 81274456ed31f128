// Finds the revision that a task may push without being landed again.
import { findLandingObstacle } from '../../protocol/tasks.ts';
import { checkRevision } from '../tasks/landable.ts';
import { withTrailers } from '../tasks/owner-commit.ts';
import { listFiles } from '../tasks/text.ts';
import type { PullRequestContext } from './context.ts';
import { hasPushedWork } from './follow.ts';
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

/** Call this only when no turn may change the task. */
export async function findAutoPush(context: PullRequestContext): Promise<Wanted | null> {
  const { task, branch, record, status } = context;
  const { shown, synced, refused, title } = record;
  const { commit: revision, base } = status.revision;
  const [landable, request] = [
    { ...status, isBusy: false },
    { revision, force: false },
  ];
  if (!shown.autoPush || !synced || refused || shown.revision === revision || status.conflict) return null;
  if (findLandingObstacle(landable, request)) return null;
  await checkRevision(context, branch, landable, request);
  if (!(await hasPushedWork(context, revision))) return null;

  const settings = await listChangedCiSettings(context, synced.head);
  if (settings.length === 0)
    return {
      revision,
      base,
      body: null,
      message: withTrailers({ task, revision, message: `Revise: ${title}` }, status),
    };
  const cause = `The newest revision was not pushed, because it changes what CI runs: ${listFiles(settings)}.`;
  throw new ProblemError('needs_review', cause, 'Review it, and land it.');
}
