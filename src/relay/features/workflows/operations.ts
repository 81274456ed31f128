// The operations that read workflows. Workflows are saved, run and deleted by events.

import { didYouMean } from '../../../protocol/did-you-mean.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import { limits } from '../../../protocol/limits.ts';
import { parseWorkflow } from '../../../protocol/workflow/parse.ts';
import type { Workflow } from '../../../store/workflow-records.ts';
import { findChannel } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { firstThatFit } from '../../core/reply-size.ts';
import type { Transaction } from '../../core/transaction.ts';
import { workflowAuthor } from './author.ts';
import { takeFileCheck } from './files.ts';
import { runView } from './runs.ts';
import { visibleWorkflows, workflowView } from './views.ts';

const hasName = ({ definition }: Workflow, name: string): boolean =>
  definition.name.toLowerCase() === name.toLowerCase();

export function findWorkflow(tx: Transaction, caller: string, typed: string): Workflow {
  const all = visibleWorkflows(tx, caller);
  const byId = all.filter(({ id }) => typed.length >= 4 && id.startsWith(typed.toLowerCase()));
  // Ids take priority. Otherwise a workflow named after another's id would get what is meant for the other.
  const [found, ...others] = byId.length > 0 ? byId : all.filter((workflow) => hasName(workflow, typed));
  if (!found) {
    const nearest = didYouMean(
      typed,
      all.map(({ definition }) => definition.name),
    );
    throw new WilcoError(
      'not_found',
      `There is no workflow "${typed}".${nearest} Run \`wilco workflows list\` to see the workflows.`,
    );
  }
  if (others.length === 0) return found;
  const ids = [found, ...others].map(({ id }) => shortId(id)).join(', ');
  throw new WilcoError('user_error', `"${typed}" could be any of ${ids}. Use the workflow's id instead.`);
}

export const workflowHandlers: OperationHandlers<`workflows.${'list' | 'get' | 'draft' | 'runs'}`> = {
  'workflows.list': ({ node, caller }, input) =>
    node.store.read(caller, { type: 'readAcrossChannels' }, (tx) => {
      const channel = input.channel && findChannel(tx.directory, caller, input.channel).id;
      const listed = visibleWorkflows(tx, caller).filter((workflow) => !channel || workflow.channel === channel);
      return firstThatFit(
        listed.map((workflow) => workflowView(node, tx, workflow, caller)),
        limits.historyBytes,
      );
    }),

  'workflows.get': ({ node, caller }, { workflow }) =>
    node.store.read(caller, { type: 'readAcrossChannels' }, (tx) =>
      workflowView(node, tx, findWorkflow(tx, caller, workflow), caller),
    ),

  'workflows.draft'({ node, caller }, input) {
    const channel = findChannel(node.store.directory, caller, input.channel).id;
    takeFileCheck(node, caller, input.source);
    const { name } = parseWorkflow(input.source).definition;
    return node.store.read(caller, { type: 'readChannel', channel }, (tx) => {
      const same = visibleWorkflows(tx, caller).find(
        (it) => it.channel === channel && workflowAuthor(tx, it) === caller && hasName(it, name),
      );
      return { name, replaces: same ? workflowView(node, tx, same, caller) : null };
    });
  },

  async 'workflows.runs'({ node, caller }, { workflow, limit }) {
    const { seed } = await node.store.read(caller, { type: 'readAcrossChannels' }, (tx) =>
      findWorkflow(tx, caller, workflow),
    );
    return (await node.store.query(caller, { type: 'readAcrossChannels' }).scheduled.newestRuns(seed, limit)).map(
      runView,
    );
  },
};
