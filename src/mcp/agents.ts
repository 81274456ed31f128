// The tools that check and restart other agents.
import { sendCommand } from '../client/control.ts';
import type { Wilco } from '../client/wilco.ts';
import { WilcoError } from '../protocol/errors.ts';
import { agentLine, utcClock } from './format.ts';
import { asReadOnly, defineTool, nonEmptyString } from './tool.ts';

const name = nonEmptyString.describe("An agent's handle.");

const fetchStatusLine = async (wilco: Wilco, name: string): Promise<string> =>
  agentLine(await wilco.call('agents.get', { name }), utcClock(wilco));

const status = defineTool(
  'Show the status of one agent, or of all. `asleep` is fine: an ask wakes it. If it is `crashed`, use agent_restart.',
  { name: name.optional() },
  async ({ name }, { wilco }) => {
    if (name) return [await fetchStatusLine(wilco, name)];
    const agents = await wilco.call('agents.list', {});
    return agents.length > 0 ? agents.map((agent) => agentLine(agent, utcClock(wilco))) : ['There are no agents.'];
  },
);

const ping = defineTool(
  "Test the relay, host and runtime of one of your owner's agents, without calling a model. An error says which of them failed.",
  { name },
  async ({ name }, { wilco }) => {
    await sendCommand(wilco, (await wilco.call('agents.get', { name })).pubkey, 'ping');
    return ['The relay, host and runtime all respond.', await fetchStatusLine(wilco, name)];
  },
);

const restart = defineTool(
  "Restart another of your owner's agents that has crashed or hangs. Its open asks continue, so do not ask again.",
  { name },
  async ({ name }, { wilco }) => {
    const { pubkey } = await wilco.call('agents.get', { name });
    if (pubkey === wilco.pubkey) {
      throw new WilcoError(
        'user_error',
        'You cannot restart yourself, because that would end this turn. Ask your owner to do it.',
      );
    }
    await sendCommand(wilco, pubkey, 'restart');
    return ['Restarted.', await fetchStatusLine(wilco, name)];
  },
);

export const agentTools = { agent_status: asReadOnly(status), agent_ping: ping, agent_restart: restart };
