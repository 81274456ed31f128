import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { Wilco } from '../../client/wilco.ts';
import { removeAgent } from '../../home/agents.ts';
import { Home } from '../../home/home.ts';
import { WilcoError } from '../../protocol/errors.ts';
import type { Action } from '../../protocol/shapes.ts';
import * as templates from '../../protocol/templates.ts';
import { MINUTE, SECOND } from '../../protocol/time.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';
import { agentCard, agentTable, statusOf } from '../text/agents.ts';
import { localClock } from '../text/layout.ts';
import { registerAdd } from './agents-add.ts';

/** Longer than any runtime may take to start. */
const COMMAND_PATIENCE = 3 * MINUTE;

async function status(name: string | undefined): Promise<void> {
  const wilco = connect();
  if (name === undefined) show(await wilco.call('agents.list', {}), (all) => agentTable(all, localClock(wilco.now())));
  else show(await wilco.call('agents.get', { name }), (agent) => agentCard(agent, localClock(wilco.now())));
}

async function untilDone(wilco: Wilco, id: string, name: string): Promise<void> {
  const deadline = performance.now() + COMMAND_PATIENCE;
  for (let pause = 20; performance.now() < deadline; pause = Math.min(2 * pause, SECOND / 2)) {
    const { state, error } = await wilco.call('commands.get', { id });
    if (state === 'done') return;
    if (state === 'failed') throw new WilcoError('error', error ?? `${name}'s host could not do it.`);
    await sleep(pause);
  }
  throw new WilcoError('network_error', `${name}'s host has not done it yet. See \`wilco agents status ${name}\`.`);
}

const control =
  (action: Action) =>
  async (handle: string): Promise<void> => {
    const wilco = connect();
    const { name, pubkey } = await wilco.call('agents.get', { name: handle });
    const { id } = await wilco.publish(templates.command(pubkey, action));
    await untilDone(wilco, id, name);
    show(await wilco.call('agents.get', { name }), (agent) => `${name} is ${statusOf(agent)}.`);
  };

async function remove(name: string): Promise<void> {
  const agent = await connect().call('agents.remove', { name });
  removeAgent(new Home(), agent.pubkey);
  show(agent, (removed) => `Removed ${removed.name}. Its messages stay.`);
}

export function register(program: Command): void {
  const agents = define(
    program,
    'agents',
    'add, watch and control agents',
    'agents add scout --acp claude-agent-acp --cwd ~/code/app',
    'agents status',
  ).helpCommand(false);
  registerAdd(agents);
  define(agents, 'status [name]', 'show how agents stand', 'agents status', 'agents status scout').action(status);
  define(agents, 'start <name>', 'start it now, also after a stop', 'agents start scout').action(control('start'));
  define(agents, 'stop <name>', 'end it, and hold its work until `start`', 'agents stop scout').action(control('stop'));
  define(agents, 'sleep <name>', 'end its process; a mention wakes it', 'agents sleep scout').action(control('sleep'));
  define(agents, 'remove <name>', 'remove it; what waits for it fails', 'agents remove doctor').action(remove);
}
