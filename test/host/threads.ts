import { existsSync, readdirSync } from 'node:fs';
import type { Machine } from '../support/machine.ts';
import { until } from '../support/until.ts';
import { threadOf, untilDelivery } from '../support/workspace.ts';

export const textsBy = async ({ client }: Machine, id: string, from: string) =>
  (await threadOf(client, id)).filter((message) => message.from === from).map(({ text }) => text);

export const noticesOf = async ({ client }: Machine, id: string) =>
  (await threadOf(client, id)).filter(({ notice }) => notice !== null);

/** Waits until an agent has answered a message, and returns all that it has said in that thread. */
export async function answersOf(machine: Machine, id: string, agent = 'scout') {
  await untilDelivery(machine.client, id, { to: agent, state: 'answered' });
  return textsBy(machine, id, agent);
}

export const statusOf = ({ client }: Machine, name: string) => client.call('agents.get', { name });

export const untilStatus = (machine: Machine, name: string, wanted: Record<string, unknown>) =>
  until(
    `${name} is ${JSON.stringify(wanted)}`,
    () => statusOf(machine, name),
    (agent) => Object.entries(wanted).every(([field, value]) => agent[field] === value),
  );

export const outboxOf = ({ home }: Machine) =>
  existsSync(home.path('outbox')) ? readdirSync(home.path('outbox')).filter((name) => name.endsWith('.json')) : [];
