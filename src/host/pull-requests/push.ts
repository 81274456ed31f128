// Puts a landed revision in a pull request. Each step can be repeated, so a crash makes no second commit or pull request.
import { taskLimits } from '../../protocol/tasks.ts';
import { baseTipOf } from '../tasks/branch.ts';
import type { PullRequestRecord } from '../tasks/branch-file.ts';
import { freeName } from '../tasks/branch-name.ts';
import { conflict } from '../tasks/landable.ts';
import { commitAsOwner } from '../tasks/owner-commit.ts';
import { listFiles } from '../tasks/text.ts';
import { type PullRequestContext, save, show } from './context.ts';
import { fetchBase, followBase, followBranch, hasPushedWork, recordPushed, recordState } from './follow.ts';
import type { Forge } from './forge.ts';
import { ProblemError } from './problem.ts';

export type Wanted = NonNullable<PullRequestRecord['wanted']>;

/** Where the revision leaves the remote's base branch. Nothing but the reviewed difference may lie between the two. */
async function findFork(context: PullRequestContext, { revision, base }: Wanted, onto: string | null): Promise<string> {
  const { task, owner, relay, branch, record, baseRemote } = context;
  const [name, push] = [record.baseBranch, `git push ${baseRemote.name} ${record.baseBranch}`];
  const tip = await fetchBase(context);
  if (!tip)
    throw conflict(`The task began on ${name}, which ${baseRemote.name} lacks. Run \`${push}\`, and land again.`);
  const fork = await owner.mergeBase(tip, revision);
  if (!fork) throw conflict(`${name} on ${baseRemote.name} has no history in common with the task. Land without --pr.`);
  if ((await owner.contains(fork, base)) || (await owner.hasSameFiles(fork, base))) return fork;
  // The pull request has those commits already, and has since been given another base.
  if (onto && (await owner.contains(onto, base))) return fork;

  const cause = `The task began on commits that ${name} on ${baseRemote.name} lacks, and a pull request would publish them.`;
  const own = await baseTipOf(owner, branch);
  if (!own || (await owner.contains(own, base)))
    throw conflict(`${cause} Run \`${push}\` first, or land without --pr.`);
  const files = (await owner.listChangedPaths(fork, base)).slice(0, taskLimits.conflictFiles);
  await relay.call('baseConflict', { task, branch: branch.id, files });
  throw conflict(`${cause} Ask the agent, in the task's thread, to bring its work up to date.`);
}

/** An agent may have merged more of the base branch than its diff begins with. What it left out of that is in no diff. */
async function checkNothingUndone({ owner, record }: PullRequestContext, wanted: Wanted, fork: string): Promise<void> {
  const { revision, base } = wanted;
  if (fork === base || !(await owner.contains(fork, base))) return;
  const reviewed = new Set(await owner.listChangedPaths(base, revision));
  const undone = (await owner.listChangedPaths(fork, revision)).filter((path) => !reviewed.has(path));
  if (undone.length === 0) return;
  const cause = `The revision would undo changes to ${listFiles(undone)} on the remote's ${record.baseBranch}, and its diff does not show that.`;
  throw conflict(`${cause} Ask the agent, in the task's thread, to restore them.`);
}

/** The branch of an earlier pull request, or of someone else, may have the name. */
async function chooseName(context: PullRequestContext): Promise<void> {
  const { name } = context.branch;
  const taken = await context.pushRemote.listBranches(name);
  save(context, { branch: freeName(name, (it) => taken.has(it)) });
}

/** A commit that was refused is forgotten, so the next has the message, name and signature that the owner has chosen since. */
async function pushCommit(context: PullRequestContext, head: string, fork: string): Promise<string | null> {
  try {
    return await context.pushRemote.push(head, fork, context.record.branch);
  } catch (error) {
    if (error instanceof ProblemError && error.problem.code !== 'outage') save(context, { pushing: null });
    throw error;
  }
}

/**
 * The agent's own commits stay here, since nobody reviewed what they had along the way. The pull request gets one
 * commit with the revision's files, on top of whatever is there.
 */
async function pushRevision(context: PullRequestContext, wanted: Wanted): Promise<void> {
  const { owner, record, status, forge } = context;
  const { revision, message } = wanted;
  const tip = await followBranch(context);
  if (tip && !record.synced) await chooseName(context);
  const onto = (record.synced && tip) ?? null;
  if (onto && record.shown.revision === revision) return;
  if (!(await hasPushedWork(context, revision)))
    throw conflict(
      `Someone has pushed commits to ${record.branch} that this revision lacks. Land the next revision, which has them. If none comes, ask the agent in the task's thread to merge them.`,
    );

  const fork = await findFork(context, wanted, onto);
  await checkNothingUndone(context, wanted, fork);
  const parents = !onto ? [fork] : (await owner.contains(onto, fork)) ? [onto] : [onto, fork];
  if (onto && parents.length === 1 && (await owner.hasSameFiles(onto, revision)))
    return recordPushed(context, onto, revision);
  if (!onto && (await owner.hasSameFiles(fork, revision)))
    throw conflict('The revision changes nothing, so there is nothing to push.');
  // An earlier push may still arrive.
  const earlier =
    record.pushing?.commit === revision && record.pushing.onto === onto && (await owner.resolve(record.pushing.head));
  const head = earlier || (await commitAsOwner(owner, status.owner, `${revision}^{tree}`, parents, message));
  save(context, { pushing: { head, commit: revision, onto } });
  const link = await pushCommit(context, head, fork);
  if (!forge && link) show(context, { url: link });
  await recordPushed(context, head, revision);
}

/** An earlier try may have opened it, and someone may even have merged it since. */
async function openPullRequest(context: PullRequestContext, forge: Forge, body: string): Promise<void> {
  const { branch, baseBranch, title, shown, synced } = context.record;
  const found = (await forge.listFrom(branch)).find(
    ({ state, head, number }) => state === 'open' || (head === synced?.head && number > (shown.number ?? 0)),
  );
  const pull = found ?? (await forge.create({ branch, baseBranch, title, body }));
  show(context, { review: null, ignoredComments: 0 });
  await recordState(context, pull);
}

/** Why the pull request takes no more, if it does not. */
function explainEnd({ mergeCommit, shown }: PullRequestRecord, { body }: Wanted): string | undefined {
  if (mergeCommit)
    return "The pull request has been merged without this revision. Ask the agent, in the task's thread, to go on.";
  if (shown.state !== 'closed' || body !== null) return undefined;
  return 'The pull request has been closed. Reopen it and land again, or land with --pr to open another.';
}

export async function pushWanted(context: PullRequestContext, wanted: Wanted): Promise<void> {
  const { record, forge } = context;
  if (!forge) await followBase(context);
  else if (record.shown.number !== null) await recordState(context, await forge.read(record.shown.number));
  const end = explainEnd(record, wanted);
  if (end && record.shown.revision !== wanted.revision) throw conflict(end);
  if (!end) {
    await pushRevision(context, wanted);
    if (!forge) show(context, { state: 'pushed' });
    else if (record.shown.state !== 'open' && wanted.body !== null) await openPullRequest(context, forge, wanted.body);
  }
  save(context, { wanted: null, refused: null });
}
