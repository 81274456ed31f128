import { once } from 'node:events';
import type { Command } from 'commander';
import { sendCommand } from '../../client/control.ts';
import { LiveStore } from '../../client/live-store.ts';
import type { Wilco } from '../../client/wilco.ts';
import { removeAgent } from '../../home/agents.ts';
import { Home } from '../../home/home.ts';
import type { Action } from '../../protocol/control.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { SECOND } from '../../protocol/time.ts';
import { type AgentWithSettings, readLocalSettings, withSettings } from '../agent-settings.ts';
import { define } from '../help.ts';
import { userError } from '../input.ts';
import { isJson, show } from '../output.ts';
import { keepTrying } from '../retry.ts';
import { connect } from '../session.ts';
import { agentCard, agentTable, formatAgentStatus } from '../text/agents.ts';
import { localClock, table } from '../text/layout.ts';
import { registerAddAndEdit } from './agents-add.ts';
import { registerLogin } from './agents-login.ts';
import { registerLogs } from './agents-logs.ts';

const CLEAR_SCREEN = '\x1b[H\x1b[2J';

const fetchAgents = (wilco: Wilco, name: string | undefined): Promise<AgentView | AgentView[]> =>
  name === undefined ? wilco.call('agents.list', {}) : wilco.call('agents.get', { name });

function showStatus(wilco: Wilco, found: AgentWithSettings | AgentView[]): void {
  const clock = localClock(wilco.now());
  show(found, (it) => (Array.isArray(it) ? agentTable(it, clock) : agentCard(it, clock)));
}

/** A terminal is redrawn every second to keep the ages current. Any other output gets each change once. */
async function watchStatus(wilco: Wilco, name: string | undefined): Promise<never> {
  const redraws = process.stdout.isTTY && !isJson();
  let hint = new AbortController();
  const wake = (): void => hint.abort();
  let lastSnapshot = '';
  const first = await fetchAgents(wilco, name);
  // Asking another machine for the settings takes a signed command, so that is done only once.
  const { settings } = Array.isArray(first) ? {} : await withSettings(wilco, first);
  // A lost connection is reported when the next fetch fails.
  new LiveStore(wilco, { onUpdate: ({ agents }) => agents && wake(), onLive: wake, onError: wake });
  for (;;) {
    hint = new AbortController();
    const seen = await keepTrying(() => fetchAgents(wilco, name));
    const found = Array.isArray(seen)
      ? seen
      : { ...seen, settings: (await keepTrying(() => readLocalSettings(wilco, seen))) ?? settings };
    const snapshot = JSON.stringify(found, (key, value) => (key === 'progressAt' ? undefined : value));
    if (redraws) process.stdout.write(CLEAR_SCREEN);
    if (redraws || snapshot !== lastSnapshot) showStatus(wilco, found);
    lastSnapshot = snapshot;
    const next = AbortSignal.any([hint.signal, AbortSignal.timeout(redraws ? SECOND : 30 * SECOND)]);
    if (!next.aborted) await once(next, 'abort');
  }
}

async function status(name: string | undefined, { watch }: { watch?: boolean }): Promise<void> {
  const wilco = connect();
  if (watch) await watchStatus(wilco, name);
  const found = await fetchAgents(wilco, name);
  showStatus(wilco, Array.isArray(found) ? found : await withSettings(wilco, found));
}

async function sendAction(wilco: Wilco, handle: string, action: Action): Promise<AgentView> {
  const { name, pubkey } = await wilco.call('agents.get', { name: handle });
  await sendCommand(wilco, pubkey, action);
  return wilco.call('agents.get', { name });
}

function statusSentence(agent: AgentView): string {
  const next =
    agent.status === 'stopped' ? ` Its work is held until you run \`wilco agents start ${agent.name}\`.` : '';
  return `${agent.name} is ${formatAgentStatus(agent)}.${next}`;
}

const actionHandler =
  (action: Action) =>
  async (handle: string): Promise<void> =>
    show(await sendAction(connect(), handle, action), statusSentence);

async function stop(name: string | undefined, { all }: { all?: boolean }): Promise<void> {
  if ((name === undefined) === !all) throw userError('Name one agent, or use --all to stop all your agents.');
  if (name !== undefined) return actionHandler('stop')(name);
  const wilco = connect();
  const [{ me }, agents] = await Promise.all([wilco.call('me', {}), wilco.call('agents.list', {})]);
  const stopped = await Promise.all(
    agents.filter(({ owner }) => owner === me.name).map((agent) => sendAction(wilco, agent.name, 'stop')),
  );
  show(stopped, (safe) => (safe.length > 0 ? safe.map(statusSentence) : 'You have no agents.'));
}

/** If the relay, the host or the runtime fails, the error says which. */
async function ping(handle: string): Promise<void> {
  const wilco = connect();
  const { name, pubkey } = await wilco.call('agents.get', { name: handle });
  const runtime = await sendCommand(wilco, pubkey, 'ping');
  show({ ...(await wilco.call('agents.get', { name })), runtime }, (agent) => [
    ...table([
      ['relay', 'ok'],
      ['host', `ok (${agent.hosts[0]?.name})`],
      ['runtime', agent.runtime ? `ok (${agent.runtime})` : 'ok'],
    ]),
    statusSentence(agent),
  ]);
}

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
    'agents add scout --runtime claude --cwd ~/code/app --worktree',
    'agents status',
  );
  registerAddAndEdit(agents);
  registerLogin(agents);
  define(
    agents,
    'status [name]',
    'show the status of all agents, or of one',
    'agents status',
    'agents status scout --watch',
  )
    .alias('list')
    .option('--watch', 'keep the status up to date until you press Ctrl-C')
    .action(status);
  define(agents, 'start <name>', 'start an agent now, even if it was stopped', 'agents start scout').action(
    actionHandler('start'),
  );
  define(
    agents,
    'stop [name]',
    'stop an agent, and hold its work until `agents start`',
    'agents stop scout',
    'agents stop --all',
  )
    .option('--all', 'stop all your agents')
    .action(stop);
  define(
    agents,
    'sleep <name>',
    "stop an agent's process until the next mention wakes it",
    'agents sleep scout',
  ).action(actionHandler('sleep'));
  define(agents, 'restart <name>', 'restart an agent; interrupted work runs again', 'agents restart scout').action(
    actionHandler('restart'),
  );
  define(
    agents,
    'ping <name>',
    "test an agent's relay, host and runtime, without calling a model",
    'agents ping scout',
  ).action(ping);
  registerLogs(agents);
  define(agents, 'remove <name>', 'remove an agent; its open deliveries fail', 'agents remove doctor').action(remove);
}
