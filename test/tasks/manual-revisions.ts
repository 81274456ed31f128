// Revisions that a test reports by hand, as a host would, with no git.
import { digest } from '../../src/protocol/event.ts';
import type { HostInput, Turn } from '../../src/protocol/host-operations.ts';
import type { ManualHost } from '../support/manual-host.ts';

export const commitOf = (patch: string) => digest(patch).slice(0, 40);

export const branchOf = ({ task }: Pick<Turn, 'task'>) => ({
  id: task.slice(0, 32),
  name: 'wilco/work',
  repository: 'app',
  baseBranch: 'main',
  start: commitOf(''),
});

/** Adds a revision with one file, whose patch is `patch`. Returns the hashes of its stored files. */
export async function addRevision(
  host: ManualHost,
  turn: Turn,
  patch: string,
  more: Partial<HostInput<'revision'>> = {},
  totals = { files: 1, added: 1, removed: 0 },
) {
  const counts = { added: 1, removed: 0 };
  const file = {
    path: 'a.txt',
    oldPath: null,
    status: 'added',
    ...counts,
    isBinary: false,
    oldMode: null,
    mode: '100644',
  };
  const list = JSON.stringify([{ ...file, patch: { offset: 0, length: patch.length } }]);
  const upload = async (...parts: string[]) =>
    (await host.clientOf(turn.agent).upload(new File(parts, 'revision'))).sha256;
  const [sha256, pack] = [await upload(list, patch), await upload('pack of ', patch)];
  const diff = { ...totals, sha256, listBytes: list.length };
  const [{ revisions: after }] = await host.call('tasks', { ids: [turn.task] });
  await host.call('revision', {
    ...{ delivery: turn.delivery, after, branch: branchOf(turn), commit: commitOf(patch), base: commitOf('') },
    ...{ diffs: { task: diff, turn: diff }, pack, hasCheck: false },
    ...more,
  });
  return [sha256, pack];
}
