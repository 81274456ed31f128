import { type Command, Option } from 'commander';
import { admitToChat, checkHandle } from '../../client/hosting.ts';
import type { Wilco } from '../../client/wilco.ts';
import { listAgents, readAgent } from '../../home/agents.ts';
import { Home } from '../../home/home.ts';
import { isHostAlone, readIdentity } from '../../home/identity.ts';
import { readKeyFile } from '../../home/key-file.ts';
import type { Watch } from '../../host/provision/adapters.ts';
import { warningsOf } from '../../host/provision/choices.ts';
import { audienceOf } from '../../protocol/agent-words.ts';
import { findHostIn } from '../../protocol/hosting.ts';
import { Key } from '../../protocol/keys.ts';
import { socketUrl } from '../../protocol/links.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import * as templates from '../../protocol/templates.ts';
import { type AgentOptions, agentOptions, audience, changesOf } from '../agent-options.ts';
import { define } from '../help.ts';
import { newHandle, refuse } from '../input.ts';
import { isJson, note, show, warn } from '../output.ts';
import { connect } from '../session.ts';

interface AddOptions extends AgentOptions {
  host?: string;
  outside?: boolean;
  keyFile?: string;
}

// Loaded late, since they bring the host with them and every `agents` command loads this file.
const hosting = (): Promise<typeof import('../../admin/hosting.ts')> => import('../../admin/hosting.ts');
const remote = (): Promise<typeof import('../../admin/remote.ts')> => import('../../admin/remote.ts');

const quietly: Watch = { onProgress: (line) => isJson() || note(`${line}…`) };

/** The first Ctrl-C ends an install or a trial and clears up after it. */
function interruptibly(): Watch {
  const interruption = new AbortController();
  process.once('SIGINT', () => interruption.abort());
  return { ...quietly, signal: interruption.signal };
}

function connectAsOwnerOf(home: Home): Wilco {
  const identity = readIdentity(home);
  if (identity.key.pubkey === home.key('identity').pubkey) return connect(identity);
  throw refuse(`The host in ${home.dir} belongs to that home's identity. Unset ${identity.source} to set up an agent.`);
}

function showAdded(agent: AgentView, where: string): void {
  show(agent, (added) => [
    `Added ${added.name}. It is in #general, works ${where}, and answers ${audienceOf(added)}.`,
    `Try: wilco ask ${added.name} "Hello"`,
  ]);
  if (agent.status === 'offline') warn('No host is running here, so its mentions are held until you run `wilco up`.');
}

async function addOutside(name: string, options: AddOptions, key = Key.generate()): Promise<void> {
  const wilco = connect();
  const respondTo = await audience(() => wilco, options.respondTo ?? 'owner');
  const { url } = await wilco.call('me', {});
  const authTag = wilco.attest(key.pubkey);
  const profile = key.sign(templates.profile(name, authTag), wilco.now());
  const agent = await wilco.call('agents.add', { profile, respondTo });
  if (!isJson()) note(`Added ${agent.name}. Give its client these variables. The key is secret, and is not kept here.`);
  show({ ...agent, nsec: key.exportNsec(), authTag, relayUrl: socketUrl(url) }, ({ nsec, relayUrl }) => [
    `WILCO_RELAY_URL=${relayUrl}`,
    `WILCO_PRIVATE_KEY=${nsec}`,
    `WILCO_AUTH_TAG='${JSON.stringify(authTag)}'`,
  ]);
}

async function addHere(home: Home, name: string, options: AddOptions, key?: Key): Promise<void> {
  const wilco = connectAsOwnerOf(home);
  const changes = await changesOf(name, options, () => wilco);
  await checkHandle(wilco, name, key?.pubkey);
  const { agent, spec } = await (await hosting()).setUpAgent(home, changes, { key }, interruptibly());
  showAdded(agent, `in ${spec.worktree ? 'worktrees of ' : ''}${spec.cwd}`);
  warn(...warningsOf(changes));
}

async function addThere(hostName: string, name: string, options: AddOptions): Promise<void> {
  const [wilco, { placeOn }] = [connect(), await remote()];
  const changes = await changesOf(name, options, () => wilco);
  const host = findHostIn(await wilco.call('hosts.list', {}), hostName);
  await checkHandle(wilco, name);
  showAdded(await placeOn(wilco, host, { changes }, quietly), `on ${host.name}`);
  warn(...warningsOf(changes));
}

/** Does all that needs no owner's key, and prints the command that does the rest. */
async function prepareHere(
  home: Home,
  verb: 'add' | 'edit',
  name: string,
  options: AgentOptions,
  key?: Key,
): Promise<void> {
  const changes = await changesOf(name, options, () => {
    throw refuse('Handles cannot be looked up from here. Give --respond-to in the command that this one prints.');
  });
  const before = verb === 'edit' ? listAgents(home).find((agent) => agent.name === name) : { key };
  if (!before) throw refuse(`This host has no agent ${name}. Add it with \`wilco agents add ${name}\`.`);
  const pubkey = await (await hosting()).prepareAgent(home, changes, before, interruptibly());
  const next = `wilco agents ${verb} ${name}${verb === 'add' ? ` --host ${home.key('host').pubkey}` : ''}`;
  show({ name, pubkey, next }, () => [
    `${name} is ready here. To finish, its owner runs this where their key is:`,
    next,
  ]);
  warn(...warningsOf(changes));
}

function add(handle: string, options: AddOptions): Promise<void> {
  const [name, home] = [newHandle(handle), new Home()];
  const key = options.keyFile === undefined ? undefined : readKeyFile(options.keyFile);
  if (options.outside) return addOutside(name, options, key);
  if (options.host !== undefined) return addThere(options.host, name, options);
  return isHostAlone(home) ? prepareHere(home, 'add', name, options, key) : addHere(home, name, options, key);
}

async function editChat(chat: AgentView, { respondTo, ...others }: AgentOptions): Promise<void> {
  if (respondTo === undefined || Object.keys(others).length > 0)
    throw refuse(
      `${chat.name} is a terminal chat, and takes only --respond-to. See \`wilco join --help\` for the rest.`,
    );
  const wilco = connect();
  await admitToChat(wilco, chat, { whom: await audience(connect, respondTo), besides: false });
  show(await wilco.call('agents.get', { name: chat.pubkey }), ({ name }) => `Changed ${name}.`);
}

async function edit(handle: string, options: AgentOptions): Promise<void> {
  const home = new Home();
  if (isHostAlone(home)) return prepareHere(home, 'edit', newHandle(handle), options);
  const agent = await connect().call('agents.get', { name: handle });
  if (agent.type === 'chat') return editChat(agent, options);
  const { name, pubkey, hosts } = agent;
  const before = readAgent(home, pubkey);
  const wilco = before ? connectAsOwnerOf(home) : connect();
  const changes = await changesOf(name, options, () => wilco);
  const [host] = hosts;
  if (!host) throw refuse(`${name} is an outside agent, so its settings are in its own client.`);

  if (before) await (await hosting()).setUpAgent(home, changes, before, interruptibly());
  else await (await remote()).placeOn(wilco, host, { changes, agent: pubkey }, quietly);
  show(await wilco.call('agents.get', { name }), () =>
    Object.keys(options).length > 0
      ? `Changed ${name}. Its next turn has the new settings.`
      : `Set ${name} up again. To change a setting, see \`wilco agents edit --help\`.`,
  );
  warn(...warningsOf(changes));
}

export function registerAdd(agents: Command): void {
  const adding = define(
    agents,
    'add <name>',
    'make an agent and prove that it starts, or admit an outside one',
    'agents add scout --runtime claude --cwd ~/code/app',
    'agents add builder --runtime codex --cwd code/app --worktree --host buildbox',
    `agents add shout --exec "tr a-z A-Z" --respond-to anyone`,
    'agents add bot --outside',
  );
  agentOptions(adding).addOption(new Option('--host <name>', 'run it on another of my hosts').conflicts('keyFile'));
  const hostedOnly = adding.options.map((it) => it.attributeName()).filter((name) => name !== 'respondTo');
  adding
    .addOption(new Option('--outside', 'only make a key, for a Nostr client that runs elsewhere').conflicts(hostedOnly))
    .option('--key-file <file>', 'use a key that it already has')
    .action(add);

  const example = 'agents edit scout --model opus --daily-limit 5usd';
  agentOptions(define(agents, 'edit <name>', 'change the settings given; a running turn begins again', example))
    .option('--no-worktree', 'work in the directory itself again')
    .action(edit);
}
