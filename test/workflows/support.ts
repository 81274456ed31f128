import type { Wilco } from '../../src/client/index.ts';
import { save } from '../../src/client/workflows.ts';
import type { WorkflowView } from '../../src/protocol/workflows.ts';
import { until } from '../support/until.ts';

let count = 0;

/** JSON is YAML. A step that is a string sends that text. */
export const source = (trigger: object, ...steps: Array<string | object>) =>
  JSON.stringify({
    name: `flow ${++count}`,
    trigger,
    steps: steps.map((step, index) => ({
      id: `s${index}`,
      action: 'send_message',
      ...(typeof step === 'string' ? { text: step } : step),
    })),
  });

export const create = ({ wilco }: { wilco: Wilco }, channel: string, ...parts: Parameters<typeof source>) =>
  save(wilco, channel, source(...parts));

export async function callHook({ webhook }: Pick<WorkflowView, 'webhook'>, body: unknown = {}, headers = {}) {
  const response = await fetch(webhook.url, {
    method: 'POST',
    body: typeof body === 'string' ? body : JSON.stringify(body),
    headers: { 'x-webhook-secret': webhook.secret, ...headers },
  });
  return { code: response.status, ...(await response.json()) };
}

/** Waits until a workflow has at least `wanted` runs, none of them pending or waiting, and returns them newest first. */
export const untilRuns = (wilco: Wilco, { id }: WorkflowView, wanted = 1) =>
  until(
    `${wanted} runs have ended`,
    () => wilco.call('workflows.runs', { workflow: id }),
    (runs) => runs.length >= wanted && runs.every(({ state }) => state !== 'pending' && state !== 'waiting'),
  );
