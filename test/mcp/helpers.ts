import type { Wilco } from '../../src/client/index.ts';
import type { Puppet } from '../agents/puppet.ts';
import { threadOf, untilDelivery } from '../support/workspace.ts';

/** Sends a message that wakes a puppet, and returns its id with the turn. */
export async function wake(client: Wilco, puppet: Puppet, channel: string, text: string) {
  const { id } = await client.send(channel, text);
  return { id, ...(await puppet.nextTurn()) };
}

/** Waits for a message's answer, and returns its text. */
export async function answerTo(client: Wilco, id: string) {
  const { answer } = await untilDelivery(client, id, { state: 'answered' });
  return (await client.call('messages.get', { id: answer ?? '' })).text;
}

export const textsBy = async (client: Wilco, id: string, name: string) =>
  (await threadOf(client, id)).filter(({ from }) => from === name).map(({ text }) => text);

export const idIn = (result: string, what: 'message' | 'delivery') =>
  new RegExp(`${what} ([0-9a-f]{8})`).exec(result)?.[1] as string;
