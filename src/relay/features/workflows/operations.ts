// Reading workflows. They are saved, run and deleted by events.
import { WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import { didYouMean } from '../../../protocol/nearest.ts';
import { parseWorkflow } from '../../../protocol/workflow/parse.ts';
import type { Workflow } from '../../../store/workflow-records.ts';
import { consult } from '../../core/gated-store.ts';
import type { Desk } from '../../core/transaction.ts';
import { runView } from './runs.ts';
import { visibleWorkflows, workflowView } from './views.ts';
import { findChannel } from '../../core/lookup.ts';
import type { Serve } from '../../core/operation.ts';

const isCalled = ({ definition }: Workflow, name: string): boolean =>
  definition.name.toLowerCase() === name.toLowerCase();

function find(desk: Desk, caller: string, typed: string): Workflow {
  const all = visibleWorkflows(desk, caller);
  const byId = all.filter(({ id }) => typed.length >= 4 && id.startsWith(typed.toLowerCase()));
  // The id comes first, or a workflow named after another's id would get what is meant for that one.
  const [found, ...others] = byId.length > 0 ? byId : all.filter((workflow) => isCalled(workflow, typed));
  if (!found) {
    const nearest = didYouMean(
      typed,
      all.map(({ definition }) => definition.name),
    );
    throw new WilcoError(
      'not_found',
      `There is no workflow "${typed}".${nearest} \`wilco workflows list\` shows them.`,
    );
  }
  if (others.length === 0) return found;
  const ids = [found, ...others].map(({ id }) => shortId(id)).join(', ');
  throw new WilcoError('user_error', `"${typed}" could be any of ${ids}. Give its id.`);
}

export const workflowOperations: Serve<`workflows.${'list' | 'get' | 'draft' | 'runs'}`> = {
  'workflows.list': ({ node, caller }, input) =>
    consult(node, (desk) => {
      const channel = input.channel && findChannel(desk.directory, caller, input.channel).id;
      return visibleWorkflows(desk, caller)
        .filter((workflow) => !channel || workflow.channel === channel)
        .map((workflow) => workflowView(node, desk, workflow, caller));
    }),

  'workflows.get': ({ node, caller }, { workflow }) =>
    consult(node, (desk) => workflowView(node, desk, find(desk, caller, workflow), caller)),

  'workflows.draft'({ node, caller }, input) {
    const channel = findChannel(node.store.directory, caller, input.channel).id;
    const { name } = parseWorkflow(input.source).definition;
    return consult(node, (desk) => {
      const same = visibleWorkflows(desk, caller).find(
        (it) => it.channel === channel && it.event.pubkey === caller && isCalled(it, name),
      );
      return { name, replaces: same ? workflowView(node, desk, same, caller) : null };
    });
  },

  async 'workflows.runs'({ node, caller }, { workflow, limit }) {
    const { seed } = await consult(node, (desk) => find(desk, caller, workflow));
    return (await node.store.agenda.newestRuns(seed, limit)).map(runView);
  },
};
