import type { Command } from 'commander';
import { order } from '../../client/control.ts';
import { removeAgent } from '../../home/agents.ts';
import { Home } from '../../home/home.ts';
import type { Action } from '../../protocol/control.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { connect } from '../session.ts';
import { agentCard, agentTable, statusOf } from '../text/agents.ts';
import { localClock } from '../text/layout.ts';
import { registerAdd } from './agents-add.ts';

async function status(name: string | undefined): Promise<void> {
  const wilco = connect();
  if (name === undefined) show(await wilco.call('agents.list', {}), (all) => agentTable(all, localClock(wilco.now())));
  else show(await wilco.call('agents.get', { name }), (agent) => agentCard(agent, localClock(wilco.now())));
}

const control =
  (action: Action) =>
  async (handle: string): Promise<void> => {
    const wilco = connect();
    const { name, pubkey } = await wilco.call('agents.get', { name: handle });
    await order(wilco, pubkey, action);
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
