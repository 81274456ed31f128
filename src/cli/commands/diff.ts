import { isUtf8 } from 'node:buffer';
import type { Command } from 'commander';
import { readPatchOfFiles } from '../../client/patch.ts';
import { shortCommit } from '../../protocol/commits.ts';
import type { ChangedFile, DiffStat } from '../../protocol/diffs.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { shortId } from '../../protocol/explain.ts';
import { isAtPath, listPaths, PATCH_READERS, unlandedBranchesOf } from '../../protocol/task-lines.ts';
import type { TaskView } from '../../protocol/tasks.ts';
import { define } from '../help.ts';
import { parseRevisionOption } from '../input.ts';
import { isJson, note, show, warn } from '../output.ts';
import { openSession } from '../session.ts';
import { taskIdOrCurrent } from '../task-lookup.ts';
import { patchLines, statLines } from '../text/diff.ts';
import { pluralize } from '../text/layout.ts';

interface DiffOptions {
  turn?: boolean;
  stat?: boolean;
  revision?: string;
  partial?: boolean;
}

interface Selection {
  files: ChangedFile[];
  total: DiffStat;
}

function selectFiles(all: Selection, paths: string[]): Selection {
  if (paths.length === 0) return all;
  const missing = paths.filter((path) => !all.files.some((file) => isAtPath(file, path)));
  if (missing.length > 0) {
    const similar = all.files.map(({ path }) => path).filter((path) => path.endsWith(`/${missing[0]}`));
    const hint = similar.length > 0 ? `Did you mean ${listPaths(similar)}?` : 'To list them, use --stat with no path.';
    const fix = `Paths begin at the repository's root. ${hint}`;
    throw new WilcoError('not_found', `The diff lists no file at ${listPaths(missing)}. ${fix}`);
  }
  const files = all.files.filter((file) => paths.some((path) => isAtPath(file, path)));
  const sumOf = (field: 'added' | 'removed'): number => files.reduce((sum, file) => sum + file[field], 0);
  return { files, total: { files: files.length, added: sumOf('added'), removed: sumOf('removed') } };
}

/** Says what the patch lacks. Null if it is complete. */
function describeGaps({ files, total }: Selection): string | null {
  const tooLarge = files.filter(({ patch }) => !patch).map(({ path }) => path);
  const unlisted = total.files - files.length;
  const gaps = [
    ...(tooLarge.length > 0 ? [`${listPaths(tooLarge)} (too large to store)`] : []),
    ...(unlisted > 0 ? [`${pluralize(unlisted, 'file')} (too many to store)`] : []),
  ];
  return gaps.length > 0 ? `The patch lacks ${gaps.join(', and ')}. Git has all of it, on the agent's host.` : null;
}

function noteOtherRepositories(task: TaskView, shown: string): void {
  for (const { repository, revision } of unlandedBranchesOf(task).filter((it) => it.revision.commit !== shown))
    note(
      `The task also changes ${repository}: wilco diff ${shortId(task.id)} --revision ${shortCommit(revision.commit)}`,
    );
}

/** JSON cannot hold bytes that are not UTF-8, so such a patch is also given exactly, in base64. */
const patchFields = (patch: Buffer): { patch: string; patchBase64?: string } => ({
  patch: patch.toString(),
  ...(!isUtf8(patch) && { patchBase64: patch.toString('base64') }),
});

async function diff(typed: string | undefined, paths: string[], options: DiffOptions): Promise<void> {
  const session = openSession();
  const { wilco } = session;
  const [id, scope] = [await taskIdOrCurrent(session, typed), options.turn ? 'turn' : 'task'] as const;
  const { task, revision, ...all } = await wilco.call('tasks.diff', { id, scope, revision: options.revision });
  const selection = selectFiles(all, paths);
  const { files, total } = selection;
  const gaps = describeGaps(selection);
  const listing = { revision: revision.commit, files, total, isComplete: gaps === null };
  if (options.revision === undefined && !isJson())
    noteOtherRepositories(await wilco.call('tasks.get', { id: task }), revision.commit);
  if (options.stat) return show({ ...listing, patch: null }, () => statLines(files, total));

  if (!revision.mayReadPatch)
    throw new WilcoError(
      'auth_error',
      `${PATCH_READERS} Run \`wilco diff ${shortId(task)} --stat\` to list its files.`,
    );
  // `git apply` would take a part of the patch without a word, and a pipe hides this command's exit code.
  if (gaps && !process.stdout.isTTY && !isJson() && !options.partial)
    throw new WilcoError('error', `${gaps} Nothing was printed. To get the rest, add --partial.`);

  const patch = Buffer.concat(await readPatchOfFiles(wilco, { task, revision: revision.commit, scope }, files));
  if (isJson()) show({ ...listing, ...patchFields(patch) }, () => []);
  else if (process.stdout.isTTY) show(null, () => patchLines(patch.toString()));
  else process.stdout.write(patch);
  if (gaps) warn(gaps);
  else if (total.files === 0 && !isJson()) note(`That ${scope} has no changes.`);
}

export function register(program: Command): void {
  define(
    program,
    'diff [id] [paths...]',
    "print a task's changes, as a patch that `git apply` takes",
    'diff 3fa2b1c4',
    'diff 3fa2b1c4 --turn --stat',
    'diff 3fa2b1c4 src/app.ts',
    'diff 3fa2b1c4 | git apply',
  )
    .option('--turn', 'only what the last turn changed')
    .option('--stat', 'list the files and their counts instead')
    .option('--revision <revision>', 'an earlier revision, by the start of its hash', parseRevisionOption)
    .option('--partial', 'into a pipe or a file, print the patch even if it lacks files that were too large to store')
    .action(diff);
}
