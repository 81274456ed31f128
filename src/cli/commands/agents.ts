import { once } from 'node:events';
import type { Command } from 'commander';
import { order } from '../../client/control.ts';
import { logsOf } from '../../client/hosting.ts';
import type { Wilco } from '../../client/wilco.ts';
import { readAgentLogs } from '../../home/agent-logs.ts';
import { type HostedAgent, readAgent, removeAgent } from '../../home/agents.ts';
import { Home } from '../../home/home.ts';
import type { Action } from '../../protocol/control.ts';
import { Kind } from '../../protocol/kinds.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { SECOND } from '../../protocol/time.ts';
import { define } from '../help.ts';
import { refuse, wholeNumber } from '../input.ts';
import { isJson, show } from '../output.ts';
import { persist } from '../persist.ts';
import { connect } from '../session.ts';
import { agentCard, agentTable, statusOf } from '../text/agents.ts';
import { localClock, table } from '../text/layout.ts';
import { registerAdd } from './agents-add.ts';

const CLEAR_SCREEN = '\x1b[H\x1b[2J';

const look = (wilco: Wilco, name: string | undefined): Promise<AgentView | AgentView[]> =>
  name === undefined ? wilco.call('agents.list', {}) : wilco.call('agents.get', { name });

/** The settings of the caller's own agent, if it runs on this machine. */
function keptHere(wilco: Wilco, { pubkey }: AgentView): HostedAgent | undefined {
  const kept = readAgent(new Home(), pubkey);
  return kept?.authTag[1] === wilco.pubkey ? kept : undefined;
}

function showStatus(wilco: Wilco, found: AgentView | AgentView[]): void {
  const clock = localClock(wilco.now());
  show(found, (it) => (Array.isArray(it) ? agentTable(it, clock) : agentCard(it, clock, keptHere(wilco, it))));
}

/** A terminal is redrawn, so that its ages keep running. Anything else gets each change once. */
async function follow(wilco: Wilco, name: string | undefined): Promise<never> {
  const redraws = process.stdout.isTTY && !isJson();
  let hint = new AbortController();
  const onEvent = (): void => hint.abort();
  let shown = '';
  await look(wilco, name);
  // A lost connection is told by `persist`, when the next look fails.
  wilco.subscribe({ filters: [{ kinds: [Kind.statusHint] }], onEvent, onLive: onEvent, onError: onEvent });
  for (;;) {
    hint = new AbortController();
    const found = await persist(() => look(wilco, name));
    const news = JSON.stringify(found, (key, value) => (key === 'progressAt' ? undefined : value));
    if (redraws) process.stdout.write(CLEAR_SCREEN);
    if (redraws || news !== shown) showStatus(wilco, found);
    shown = news;
    const next = AbortSignal.any([hint.signal, AbortSignal.timeout(redraws ? SECOND : 30 * SECOND)]);
    if (!next.aborted) await once(next, 'abort');
  }
}

async function status(name: string | undefined, { watch }: { watch?: boolean }): Promise<void> {
  const wilco = connect();
  if (watch) await follow(wilco, name);
  else showStatus(wilco, await look(wilco, name));
}

async function give(wilco: Wilco, handle: string, action: Action): Promise<AgentView> {
  const { name, pubkey } = await wilco.call('agents.get', { name: handle });
  await order(wilco, pubkey, action);
  return wilco.call('agents.get', { name });
}

function standsAs(agent: AgentView): string {
  const next = agent.status === 'stopped' ? ` Its work is held until \`wilco agents start ${agent.name}\`.` : '';
  return `${agent.name} is ${statusOf(agent)}.${next}`;
}

const control =
  (action: Action) =>
  async (handle: string): Promise<void> =>
    show(await give(connect(), handle, action), standsAs);

async function stop(name: string | undefined, { all }: { all?: boolean }): Promise<void> {
  if ((name === undefined) === !all) throw refuse('Name one agent, or give --all for all of yours.');
  if (name !== undefined) return control('stop')(name);
  const wilco = connect();
  const [{ me }, agents] = await Promise.all([wilco.call('me', {}), wilco.call('agents.list', {})]);
  const stopped = await Promise.all(
    agents.filter(({ owner }) => owner === me.name).map((agent) => give(wilco, agent.name, 'stop')),
  );
  show(stopped, (safe) => (safe.length > 0 ? safe.map(standsAs) : 'You have no agents.'));
}

/** Each leg's error names that leg. */
async function ping(handle: string): Promise<void> {
  const wilco = connect();
  const { name, pubkey } = await wilco.call('agents.get', { name: handle });
  const runtime = await order(wilco, pubkey, 'ping');
  show({ ...(await wilco.call('agents.get', { name })), runtime }, (agent) => [
    ...table([
      ['relay', 'ok'],
      ['host', `ok (${agent.hosts[0]?.name})`],
      ['runtime', agent.runtime ? `ok (${agent.runtime})` : 'ok'],
    ]),
    standsAs(agent),
  ]);
}

async function logs(handle: string, { lines = 100, turn }: { lines?: number; turn?: string }): Promise<void> {
  const wilco = connect();
  const agent = await wilco.call('agents.get', { name: handle });
  // A message's id will do, since that is the one that people have at hand.
  const asks = turn === undefined ? [] : (await wilco.call('deliveries', { id: turn })).deliveries;
  const wanted = { lines, turn: asks.find(({ to }) => to === agent.name)?.id ?? turn };
  // Logs matter most when the host is down, so those on this machine are read without it.
  const text = keptHere(wilco, agent)
    ? readAgentLogs(new Home(), agent.name, wanted)
    : await logsOf(wilco, agent.pubkey, wanted);
  show({ ...agent, logs: text }, (safe) => safe.logs.trimEnd() || `${safe.name} has no logs yet.`);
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
    'agents add scout --runtime claude --cwd ~/code/app',
    'agents status',
  );
  registerAdd(agents);
  define(agents, 'status [name]', 'show how agents stand', 'agents status', 'agents status scout --watch')
    .alias('list')
    .option('--watch', 'keep showing it')
    .action(status);
  define(agents, 'start <name>', 'start it now, also after a stop', 'agents start scout').action(control('start'));
  define(agents, 'stop [name]', 'end it, and hold its work until `start`', 'agents stop scout', 'agents stop --all')
    .option('--all', 'stop all of my agents')
    .action(stop);
  define(agents, 'sleep <name>', 'end its process; a mention wakes it', 'agents sleep scout').action(control('sleep'));
  define(agents, 'restart <name>', 'end it and start it again; its work is repeated', 'agents restart scout').action(
    control('restart'),
  );
  define(agents, 'ping <name>', 'test relay, host and runtime, without a model call', 'agents ping scout').action(ping);
  define(
    agents,
    'logs <name>',
    "show the runtime's standard error and its turns",
    'agents logs scout',
    'agents logs scout --turn 3fa2b1c4',
  )
    .option('--lines <n>', 'how many of the last lines (default: 100)', wholeNumber('--lines', 1, 10_000))
    .option('--turn <id>', 'the transcript for one message or delivery')
    .action(logs);
  define(agents, 'remove <name>', 'remove it; what waits for it fails', 'agents remove doctor').action(remove);
}
