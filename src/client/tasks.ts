// Reading a task's patch, and landing or discarding its branch.
import { base64 } from '@scure/base';
import { type ChangedFile, type DiffScope, diffLimits } from '../protocol/diffs.ts';
import { WilcoError } from '../protocol/errors.ts';
import { shortId } from '../protocol/explain.ts';
import { isOpenPullRequest, takesPushes } from '../protocol/pull-request-lines.ts';
import { type LandRequest, landResultSchema, type TaskBranchView, type TaskView } from '../protocol/tasks.ts';
import { sendCommand } from './control.ts';
import type { Wilco } from './wilco.ts';

export interface PatchRef {
  task: string;
  revision: string;
  scope: DiffScope;
}

/** The patch of these files, which must be neighbours in their diff. One that was too large to store is left out. */
export async function readPatch(wilco: Wilco, ref: PatchRef, files: ChangedFile[]): Promise<Uint8Array> {
  const places = files.flatMap(({ patch }) => patch ?? []);
  const start = places[0]?.offset ?? 0;
  const patch = new Uint8Array(places.reduce((sum, { length }) => sum + length, 0));
  for (let at = 0; at < patch.length; at += diffLimits.pageBytes) {
    const length = Math.min(diffLimits.pageBytes, patch.length - at);
    const page = base64.decode((await wilco.call('tasks.patch', { ...ref, offset: start + at, length })).base64);
    if (page.length !== length)
      throw new WilcoError('error', 'The stored patch is incomplete. Read its branch instead.');
    patch.set(page, at);
  }
  return patch;
}

/** The request's first line, unless an earlier push has used that. */
export function defaultCommitMessage(
  { id }: TaskView,
  branch: TaskBranchView,
  isPush = isOpenPullRequest(branch.pullRequest),
): string {
  const { title, pullRequest, revision } = branch;
  if (isPush && takesPushes(pullRequest)) return `Update to revision ${revision.number} by ${revision.agent}`;
  return title.replace(/^\p{Ll}/u, (letter) => letter.toUpperCase()) || `Land the task ${shortId(id)}`;
}

/** Resolves once the revision is on the base branch, or in its pull request. Throws a `conflict`, with nothing changed, if it cannot land. */
export async function land(
  wilco: Wilco,
  task: TaskView,
  branch: TaskBranchView,
  options: Partial<Pick<LandRequest, 'revision' | 'message' | 'force' | 'pr' | 'autoPush'>> = {},
): Promise<void> {
  // If the pull request has closed since the caller looked, what was meant for it must not land on the base branch.
  const pr = isOpenPullRequest(branch.pullRequest) || options.pr;
  const {
    revision = branch.revision.commit,
    message = defaultCommitMessage(task, branch, pr),
    force = false,
  } = options;
  const request: LandRequest = { ...options, task: task.id, branch: branch.id, revision, message, force, pr };
  const reply = await sendCommand(wilco, branch.host, 'land', JSON.stringify(request)).catch((error: unknown) => {
    if (!(error instanceof WilcoError && error.code === 'network_error')) throw error;
    const unknown = pr
      ? 'The revision may have been pushed. Trying again is safe, and makes no second commit or pull request.'
      : 'The revision may have landed. Landing it again is safe, and makes no second commit.';
    throw new WilcoError(error.code, `${error.message} ${unknown}`, { cause: error });
  });
  const { refusal } = landResultSchema.parse(reply);
  if (refusal !== null) throw new WilcoError('conflict', refusal);
}

/** Works while the host is offline too. It then deletes the branch and its worktrees when it is back. */
export async function discard(wilco: Wilco, task: TaskView, branch: TaskBranchView): Promise<void> {
  await sendCommand(wilco, branch.host, 'discard', JSON.stringify({ task: task.id, branch: branch.id }));
}

/** Sets whether the branch's new revisions go to its pull request without being landed again. */
export async function setAutoPush(
  wilco: Wilco,
  task: TaskView,
  branch: TaskBranchView,
  autoPush: boolean,
): Promise<void> {
  await sendCommand(wilco, branch.host, 'auto_push', JSON.stringify({ task: task.id, branch: branch.id, autoPush }));
}
