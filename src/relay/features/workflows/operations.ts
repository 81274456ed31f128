// The operations that read workflows. Workflows are saved, run and deleted by events.
import { limits } from '../../../protocol/limits.ts';
import { parseWorkflow } from '../../../protocol/workflow/parse.ts';
import { findChannel } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { firstThatFit } from '../../core/reply-size.ts';
import { takeFileCheck } from './files.ts';
import { findWorkflow, hasName, loadOutlines, requireWorkflow, visibleWorkflows } from './find.ts';
import { runView } from './runs.ts';
import { workflowView } from './views.ts';

const READ = { type: 'readAcrossChannels' } as const;

export const workflowHandlers: OperationHandlers<`workflows.${'list' | 'get' | 'draft' | 'runs'}`> = {
  async 'workflows.list'(call, input) {
    const { node, caller } = call;
    const all = await loadOutlines(call);
    const channel = input.channel && findChannel(node.store.directory, caller, input.channel).id;
    const listed = all.filter((outline) => !channel || outline.channel === channel);
    return node.store.read(caller, READ, (tx) =>
      firstThatFit(
        visibleWorkflows(tx, caller, listed).map((workflow) => workflowView(node, tx, workflow, caller)),
        limits.historyBytes,
      ),
    );
  },

  async 'workflows.get'(call, { workflow }) {
    const { node, caller } = call;
    const found = await findWorkflow(call, workflow);
    return node.store.read(caller, READ, (tx) => workflowView(node, tx, requireWorkflow(tx, caller, found), caller));
  },

  async 'workflows.draft'(call, input) {
    const { node, caller } = call;
    const { store } = node;
    const channel = findChannel(store.directory, caller, input.channel).id;
    takeFileCheck(node, caller, input.source);
    const { name } = parseWorkflow(input.source).definition;
    const same = (await loadOutlines(call)).filter(
      (it) => it.channel === channel && store.directory.accountOf(it.key) === caller && hasName(it, name),
    );
    return store.read(caller, { type: 'readChannel', channel }, (tx) => {
      const [replaced] = visibleWorkflows(tx, caller, same);
      return { name, replaces: replaced ? workflowView(node, tx, replaced, caller) : null };
    });
  },

  async 'workflows.runs'(call, { workflow, limit }) {
    const { node, caller } = call;
    const found = await findWorkflow(call, workflow);
    const { seed } = await node.store.read(caller, READ, (tx) => requireWorkflow(tx, caller, found));
    return (await node.store.query(caller, READ).scheduled.newestRuns(seed, limit)).map(runView);
  },
};
