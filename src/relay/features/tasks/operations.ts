// The operations that read tasks and their diffs.
import { z } from 'zod';
import type { Revision, Task } from '../../../ledger/tasks.ts';
import { changedFileSchema } from '../../../protocol/diffs.ts';
import { Refusal, WilcoError } from '../../../protocol/errors.ts';
import { jsonOf } from '../../../protocol/event.ts';
import { shortId } from '../../../protocol/explain.ts';
import type { RevisionView } from '../../../protocol/tasks.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { recheck } from './checks.ts';
import { findTask } from './find.ts';
import { requireBranch, requireTask, revisionsOf } from './records.ts';
import { readBytes } from './stored-files.ts';
import { currentRevision, loadTitles, revisionView, statOf, taskView, viewerOf } from './views.ts';

const READ = { type: 'readAcrossChannels' } as const;

const fileListSchema = jsonOf(z.array(changedFileSchema));

function findRevision(tx: Transaction, task: Task, typed: string | undefined): Revision {
  const [found, ...others] =
    typed === undefined
      ? [currentRevision(tx, task)]
      : revisionsOf(tx, task).filter(({ commit }) => commit.startsWith(typed.toLowerCase()));
  if (others.length > 0) throw new WilcoError('user_error', `Several revisions begin with ${typed}. Give more of it.`);
  if (found) return found;
  const problem = typed === undefined ? 'has changed no file' : `has no revision ${typed}`;
  throw new WilcoError(
    'not_found',
    `The task ${shortId(task.id)} ${problem}. Run \`wilco tasks ${shortId(task.id)}\`.`,
  );
}

async function loadRevision(call: Call, id: string, typed: string | undefined): Promise<[Revision, RevisionView]> {
  const { id: found } = await findTask(call, id);
  return call.node.store.read(call.caller, READ, (tx) => {
    const task = requireTask(tx, found);
    const revision = findRevision(tx, task, typed);
    return [revision, revisionView(tx, viewerOf(call), task, revision)];
  });
}

export const taskHandlers: OperationHandlers<'tasks.get' | 'tasks.diff' | 'tasks.patch' | 'tasks.check'> = {
  async 'tasks.get'(call, { id }) {
    const found = await findTask(call, id);
    const [view, withTitle] = await Promise.all([
      call.node.store.read(call.caller, READ, (tx) => {
        const task = requireTask(tx, found.id);
        const revisions = revisionsOf(tx, task).map((it) => revisionView(tx, viewerOf(call), task, it));
        return { ...taskView(tx, viewerOf(call), task), revisions };
      }),
      loadTitles(call, [found]),
    ]);
    return withTitle(view);
  },

  async 'tasks.diff'(call, { id, revision: typed, scope }) {
    const [{ task, diffs }, revision] = await loadRevision(call, id, typed);
    const { file, listBytes } = diffs[scope];
    const list = await readBytes(call.node.store.query(call.caller, READ), file, 0, listBytes);
    const files = fileListSchema.safeParse(list.toString()).data;
    if (!files) throw new WilcoError('error', "The revision's list of files is damaged. Read its branch on its host.");
    return { task, revision, total: statOf(diffs[scope]), files };
  },

  async 'tasks.patch'(call, { task, revision, scope, offset, length }) {
    const [{ diffs }, { mayReadPatch }] = await loadRevision(call, task, revision);
    if (!mayReadPatch)
      throw new Refusal('restricted', "only its agents' owner and the people whom they answer can read a patch");
    const { file, listBytes } = diffs[scope];
    const bytes = await readBytes(call.node.store.query(call.caller, READ), file, listBytes + offset, length);
    return { base64: bytes.toString('base64') };
  },

  async 'tasks.check'({ node, caller }, { branch }) {
    node.rates.take('write', caller);
    await node.store.write(
      caller,
      (tx) => {
        const { owner, host } = requireBranch(tx, branch);
        return { type: 'recheck', owner, host };
      },
      (tx) => recheck(tx, requireBranch(tx, branch)),
    );
    return {};
  },
};
