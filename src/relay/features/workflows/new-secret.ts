// Replaces webhooks' secrets. Whoever has the relay's key and an old database can work out the earlier ones.
import { WilcoError } from '../../../protocol/errors.ts';
import { randomHex } from '../../../protocol/keys.ts';
import type { Workflow } from '../../../store/workflow-records.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { workflowAuthor } from './author.ts';
import { findWorkflow, requireWorkflow } from './find.ts';
import { workflowView } from './views.ts';

const hasWebhook = ({ definition }: Workflow): boolean => definition.trigger.on === 'webhook';

function replaceSecret(tx: Transaction, workflow: Workflow, random: string): Workflow {
  const changed = { ...workflow, secretSeed: `${workflow.id}:${random}` };
  tx.data.workflows.put(changed);
  return changed;
}

export const webhookSecretHandlers: OperationHandlers<`workflows.${'newSecret' | 'newSecrets'}`> = {
  async 'workflows.newSecret'(call, { workflow: typed }) {
    const { node, caller } = call;
    node.rates.take('write', caller);
    const found = await findWorkflow(call, typed);
    const random = randomHex(32);
    return node.store.write(
      caller,
      (tx) => ({ type: 'replaceWebhookSecret', author: workflowAuthor(tx, requireWorkflow(tx, caller, found)) }),
      (tx) => {
        const workflow = requireWorkflow(tx, caller, found);
        if (!hasWebhook(workflow))
          throw new WilcoError('user_error', `"${workflow.definition.name}" has no webhook, so it has no secret.`);
        return workflowView(node, tx, replaceSecret(tx, workflow, random), caller);
      },
    );
  },

  'workflows.newSecrets'({ node, caller }) {
    node.rates.take('write', caller);
    const random = randomHex(32);
    return node.store.write(caller, { type: 'replaceAllWebhookSecrets' }, (tx) => {
      const workflows = tx.data.workflows.where('state', 'saved').filter(hasWebhook);
      for (const workflow of workflows) replaceSecret(tx, workflow, random);
      const authors = new Set(workflows.map((it) => tx.directory.nameOf(workflowAuthor(tx, it))));
      return { count: workflows.length, authors: [...authors].sort() };
    });
  },
};
