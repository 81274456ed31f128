// Webhooks, the only way to write without a key. The secret authorizes a run as the workflow's author.
import { createHmac } from 'node:crypto';
import { type Context, Hono } from 'hono';
import { personBehind } from '../../../policy/workflows.ts';
import { Refusal, WilcoError } from '../../../protocol/errors.ts';
import { randomHex } from '../../../protocol/keys.ts';
import { bytesForReading, charactersReadBy } from '../../../protocol/workflow/costs.ts';
import { filterOf, namesIn, triggerMatches } from '../../../protocol/workflow/definition.ts';
import { valuesInBody } from '../../../protocol/workflow/values.ts';
import { HOOKS_PATH, hookBodySchema } from '../../../protocol/workflows.ts';
import type { Workflow } from '../../../store/workflow-records.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { errorResponse } from '../../http/api.ts';
import { type Env, isSameSecret, parseBody, readBytes } from '../../http/request.ts';
import { findRunLimit } from './active-runs.ts';
import { charge, findOverdraft, overdraftRefusal } from './allowance.ts';
import { workflowAuthor } from './author.ts';
import { runId, startRun, valuesOf } from './runs.ts';
import { webhookSecret } from './views.ts';

function findWebhookWorkflow(tx: Transaction, id: string): Workflow {
  const workflow = tx.data.workflows.get(id);
  if (workflow?.definition.trigger.on === 'webhook' && tx.directory.member(workflowAuthor(tx, workflow)))
    return workflow;
  throw new WilcoError(
    'not_found',
    "No workflow has this webhook. Run `wilco workflows show NAME` to see a workflow's address.",
  );
}

/** Checks the secret and returns the body. GitHub cannot send custom headers, so it signs the body with the secret. */
async function authenticate(context: Context<Env>, secret: string): Promise<Buffer> {
  const [given, signature] = ['x-webhook-secret', 'x-hub-signature-256'].map((name) => context.req.header(name));
  if (given !== undefined && isSameSecret(given, secret)) return readBytes(context);
  if (signature !== undefined) {
    const body = await readBytes(context);
    if (isSameSecret(signature, `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`)) return body;
  }
  throw new Refusal('auth-required', "the x-webhook-secret header must hold this workflow's secret");
}

/** The refusal is returned, since throwing it would undo the record of the failure. */
function refuseIfOverdrawn(tx: Transaction, workflow: Workflow): Refusal | null {
  const overdraft = findOverdraft(tx, workflowAuthor(tx, workflow));
  if (!overdraft) return null;
  // The call may be repeated with its key, so the failed run must not take the id that follows from that.
  startRun(tx, workflow, runId(workflow, `refused:${overdraft.renewsAt}`), { trigger: 'webhook' });
  return overdraftRefusal(tx, overdraft);
}

function findEnabledWorkflow(tx: Transaction, id: string): Workflow {
  const workflow = findWebhookWorkflow(tx, id);
  if (!workflow.enabled) throw new WilcoError('conflict', 'This workflow is switched off.');
  return workflow;
}

/** Charges for a body before it is parsed, so that a bad one counts too. */
function admitCall(tx: Transaction, id: string, bytes: number): Refusal | null {
  const workflow = findEnabledWorkflow(tx, id);
  const refusal = refuseIfOverdrawn(tx, workflow);
  if (!refusal) charge(tx, workflowAuthor(tx, workflow), bytesForReading(bytes));
  return refusal;
}

/** Returns the run's id, or null if the filter does not match. */
function triggerWebhook(tx: Transaction, id: string, triggerKey: string, body: unknown): string | Refusal | null {
  const workflow = findEnabledWorkflow(tx, id);
  const { definition } = workflow;
  const run = runId(workflow, triggerKey);
  if (tx.data.runs.get(run)) return run;
  const values = valuesInBody(body, namesIn(definition));
  charge(tx, workflowAuthor(tx, workflow), bytesForReading(charactersReadBy(filterOf(definition.trigger), values)));
  if (!triggerMatches(definition.trigger, valuesOf({ ...workflow, values }))) return null;
  const limit = findRunLimit(tx, workflow);
  if (limit) return new Refusal('rate-limited', limit);
  const refusal = refuseIfOverdrawn(tx, workflow);
  if (!refusal) startRun(tx, workflow, run, { trigger: 'webhook', values });
  return refusal ?? run;
}

export function webhookRoutes(node: RelayNode): Hono<Env> {
  const app = new Hono<Env>();
  app.onError((thrown, context) => errorResponse(node, thrown, context));
  app.post(`${HOOKS_PATH}/:id`, async (context) => {
    const { req } = context;
    const id = req.param('id');
    await node.cluster.catchUp();
    const { secret, person } = await node.store.readAsRelay((tx) => {
      const workflow = findWebhookWorkflow(tx, id);
      return { secret: webhookSecret(tx, workflow), person: personBehind(tx.directory, workflowAuthor(tx, workflow)) };
    });
    const bytes = await authenticate(context, secret);
    // Apart from the person's own writes, so that a flood of calls cannot keep them from deleting the workflow.
    node.rates.take('write', `hooks:${person}`);
    node.disk.checkReserve();
    const triggerKey = `hook:${req.header('idempotency-key') || req.header('x-github-delivery') || randomHex(16)}`;
    const refusal = await node.store.writeAsRelay((tx) => admitCall(tx, id, bytes.length));
    if (refusal) throw refusal;
    const body = parseBody(new TextDecoder().decode(bytes), hookBodySchema);
    // The caller has no key. Each step of the run passes the gate as the workflow's author.
    const run = await node.store.writeAsRelay((tx) => triggerWebhook(tx, id, triggerKey, body));
    if (run instanceof Refusal) throw run;
    return context.json({ run_id: run, workflow_id: id, status: run ? 'pending' : 'skipped' }, 202);
  });
  return app;
}
