// The operations that lead from a commit back to its task, and to what was decided there.
import { maySeeTask } from '../../../policy/tasks.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { decisionView } from './decisions.ts';
import { findTask } from './find.ts';
import { requireTask } from './records.ts';
import { viewerOf } from './views.ts';

const READ = { type: 'readAcrossChannels' } as const;

export const taskHistoryHandlers: OperationHandlers<'tasks.decisions' | 'tasks.landedAs'> = {
  async 'tasks.decisions'(call, { id }) {
    const found = await findTask(call, id);
    return call.node.store.read(call.caller, READ, (tx) => {
      const { decisions = [], earlierDecisions = 0 } = requireTask(tx, found.id);
      return { decisions: decisions.map((it) => decisionView(tx.directory, call.caller, it)), earlierDecisions };
    });
  },

  async 'tasks.landedAs'(call, { commit }) {
    const { node, caller } = call;
    const branches = await node.store.query(caller, READ).tasks.branchesLandedAs(commit);
    const visible = await node.store.read(caller, READ, (tx) =>
      branches.filter(({ task }) => maySeeTask(tx.directory, viewerOf(call), requireTask(tx, task))),
    );
    if (new Set(visible.map(({ outcome }) => outcome?.commit)).size > 1)
      throw new WilcoError('user_error', `Several landed commits begin with ${commit}. Give more of the hash.`);
    // A branch whose changes were already on its base lands as the commit that was there.
    const [first] = visible.toSorted((a, b) => (a.outcome?.at ?? 0) - (b.outcome?.at ?? 0));
    return first ? { task: first.task } : null;
  },
};
