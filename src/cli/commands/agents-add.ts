import { type Command, Option } from 'commander';
import { checkHandle, setChatRespondTo } from '../../client/hosting.ts';
import type { Wilco } from '../../client/wilco.ts';
import { listAgents, readAgent } from '../../home/agents.ts';
import { Home } from '../../home/home.ts';
import { isHostOnlyHome, readIdentity } from '../../home/identity.ts';
import { readKeyFile } from '../../home/key-file.ts';
import type { ProgressOptions } from '../../host/provision/adapters.ts';
import { warningsForChanges } from '../../host/provision/choices.ts';
import { findRepository } from '../../host/worktrees/repository.ts';
import { formatRespondTo } from '../../protocol/agent-text.ts';
import { findHostIn } from '../../protocol/hosting.ts';
import { Key } from '../../protocol/keys.ts';
import { socketUrl } from '../../protocol/links.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import * as templates from '../../protocol/templates.ts';
import { type AgentOptions, addAgentOptions, resolveRespondTo, toAgentChanges } from '../agent-options.ts';
import { type AgentWithSettings, withSettings } from '../agent-settings.ts';
import { define } from '../help.ts';
import { parseHandleArgument, userError } from '../input.ts';
import { isJson, note, show, warn } from '../output.ts';
import { connect } from '../session.ts';
import { sandboxLines, sandboxWarnings, worktreeLines } from '../text/sandbox.ts';

interface AddOptions extends AgentOptions {
  host?: string;
  outside?: boolean;
  keyFile?: string;
}

// Loaded lazily: these modules import the whole host, and every `agents` command loads this file.
const loadHosting = (): Promise<typeof import('../../admin/hosting.ts')> => import('../../admin/hosting.ts');
const loadRemote = (): Promise<typeof import('../../admin/remote.ts')> => import('../../admin/remote.ts');

const printProgress: ProgressOptions = { onProgress: (line) => isJson() || note(`${line}…`), onWarning: warn };

/** The first Ctrl-C cancels the install or the test run, and cleans up after it. */
function printProgressUntilInterrupted(): ProgressOptions {
  const interruption = new AbortController();
  process.once('SIGINT', () => interruption.abort());
  return { ...printProgress, signal: interruption.signal };
}

function connectAsOwnerOf(home: Home): Wilco {
  const identity = readIdentity(home);
  if (identity.key.pubkey === home.key('identity').pubkey) return connect(identity);
  throw userError(
    `The host in ${home.dir} belongs to that home's identity. Unset ${identity.source} to set up an agent.`,
  );
}

function showAdded(agent: AgentWithSettings, where: string, isRepository?: boolean): void {
  show(agent, (added) => [
    `Added ${added.name}. It is in #general, works ${where}, and answers ${formatRespondTo(added)}.`,
    ...sandboxLines(added),
    ...worktreeLines(added, isRepository),
    `Try: wilco ask ${added.name} "Hello"`,
  ]);
  if (!isJson()) warn(...sandboxWarnings(agent));
  if (agent.status === 'offline')
    warn('No host is running here, so mentions of this agent are held until you run `wilco up`.');
}

async function addOutside(name: string, options: AddOptions, key = Key.generate()): Promise<void> {
  const wilco = connect();
  const respondTo = await resolveRespondTo(() => wilco, options.respondTo ?? 'owner');
  const { url } = await wilco.call('me', {});
  const authTag = wilco.attest(key.pubkey);
  const profile = key.sign(templates.profile(name, authTag), wilco.now());
  const agent = await wilco.call('agents.add', { profile, respondTo });
  if (!isJson())
    note(`Added ${agent.name}. Set these variables in its client. The key is secret, and Wilco does not store it.`);
  show({ ...agent, nsec: key.exportNsec(), authTag, relayUrl: socketUrl(url) }, ({ nsec, relayUrl }) => [
    `WILCO_RELAY_URL=${relayUrl}`,
    `WILCO_PRIVATE_KEY=${nsec}`,
    `WILCO_AUTH_TAG='${JSON.stringify(authTag)}'`,
  ]);
}

async function addOnLocalHost(home: Home, name: string, options: AddOptions, key?: Key): Promise<void> {
  const wilco = connectAsOwnerOf(home);
  const changes = await toAgentChanges(name, options, () => wilco);
  await checkHandle(wilco, name, key?.pubkey);
  const { agent, spec } = await (await loadHosting()).setUpAgent(
    home,
    changes,
    { key },
    printProgressUntilInterrupted(),
  );
  const where = `in ${spec.worktree ? 'worktrees of ' : ''}${spec.cwd}`;
  showAdded(await withSettings(wilco, agent), where, findRepository(spec.cwd) !== undefined);
  warn(...warningsForChanges(changes));
}

async function addOnRemoteHost(hostName: string, name: string, options: AddOptions): Promise<void> {
  const [wilco, { placeAgentOnHost }] = [connect(), await loadRemote()];
  const changes = await toAgentChanges(name, options, () => wilco);
  const host = findHostIn(await wilco.call('hosts.list', {}), hostName);
  await checkHandle(wilco, name);
  const agent = await placeAgentOnHost(wilco, host, { changes }, printProgress);
  showAdded(await withSettings(wilco, agent), `on ${host.name}`);
  warn(...warningsForChanges(changes));
}

/** Does every step that works without the owner's key, and prints the command that does the rest. */
async function prepareOnPairedHost(
  home: Home,
  verb: 'add' | 'edit',
  name: string,
  options: AgentOptions,
  key?: Key,
): Promise<void> {
  const changes = await toAgentChanges(name, options, () => {
    throw userError(
      'A paired host cannot look up handles. Run this without --respond-to, then add it to the command that is printed.',
    );
  });
  const existing = verb === 'edit' ? listAgents(home).find((agent) => agent.name === name) : { key };
  if (!existing) throw userError(`This host has no agent ${name}. Add it with \`wilco agents add ${name}\`.`);
  const pubkey = await (await loadHosting()).prepareAgent(home, changes, existing, printProgressUntilInterrupted());
  const next = `wilco agents ${verb} ${name}${verb === 'add' ? ` --host ${home.key('host').pubkey}` : ''}`;
  show({ name, pubkey, next }, () => [
    `${name} is ready here. To finish, run this on the machine that has the owner's key:`,
    next,
  ]);
  warn(...warningsForChanges(changes));
}

function add(handle: string, options: AddOptions): Promise<void> {
  const [name, home] = [parseHandleArgument(handle), new Home()];
  const key = options.keyFile === undefined ? undefined : readKeyFile(options.keyFile);
  if (options.outside) return addOutside(name, options, key);
  if (options.host !== undefined) return addOnRemoteHost(options.host, name, options);
  return isHostOnlyHome(home)
    ? prepareOnPairedHost(home, 'add', name, options, key)
    : addOnLocalHost(home, name, options, key);
}

async function editChat(chat: AgentView, { respondTo, ...others }: AgentOptions): Promise<void> {
  if (respondTo === undefined || Object.keys(others).length > 0)
    throw userError(
      `${chat.name} is a terminal chat, so only --respond-to applies. See \`wilco join --help\` for its other settings.`,
    );
  const wilco = connect();
  await setChatRespondTo(wilco, chat, { whom: await resolveRespondTo(connect, respondTo), besides: false });
  show(await wilco.call('agents.get', { name: chat.pubkey }), ({ name }) => `Changed ${name}.`);
}

async function edit(handle: string, options: AgentOptions): Promise<void> {
  const home = new Home();
  if (isHostOnlyHome(home)) return prepareOnPairedHost(home, 'edit', parseHandleArgument(handle), options);
  const agent = await connect().call('agents.get', { name: handle });
  if (agent.type === 'chat') return editChat(agent, options);
  const { name, pubkey, hosts } = agent;
  const existing = readAgent(home, pubkey);
  const wilco = existing ? connectAsOwnerOf(home) : connect();
  const [host] = hosts;
  if (!host) throw userError(`${name} is an outside agent, so its settings are in its own client.`);
  const changes = await toAgentChanges(name, options, () => wilco);

  if (existing) await (await loadHosting()).setUpAgent(home, changes, existing, printProgressUntilInterrupted());
  else await (await loadRemote()).placeAgentOnHost(wilco, host, { changes, agent: pubkey }, printProgress);
  const changed = await withSettings(wilco, await wilco.call('agents.get', { name }));
  show(changed, () =>
    Object.keys(options).length > 0
      ? `Changed ${name}. The new settings apply from its next turn.`
      : `Set ${name} up again. To change a setting, see \`wilco agents edit --help\`.`,
  );
  if (agent.sandbox && !isJson()) warn(...sandboxWarnings(changed));
  warn(...warningsForChanges(changes));
}

export function registerAddAndEdit(agents: Command): void {
  const addCommand = define(
    agents,
    'add <name>',
    'create an agent and check that it starts, or admit an outside agent',
    'agents add scout --runtime claude --cwd ~/code/app --worktree',
    'agents add scout --runtime claude --worktree --setup "npm ci" --check "npm test"',
    'agents add builder --runtime codex --cwd code/app --worktree --host buildbox',
    `agents add shout --exec "tr a-z A-Z" --respond-to anyone`,
    'agents add bot --outside',
  );
  addAgentOptions(addCommand).addOption(
    new Option('--host <name>', 'run it on another of your hosts').conflicts('keyFile'),
  );
  const hostedOnly = addCommand.options.map((it) => it.attributeName()).filter((name) => name !== 'respondTo');
  addCommand
    .addOption(
      new Option('--outside', 'only create a key, for a Nostr client that runs elsewhere').conflicts(hostedOnly),
    )
    .option('--key-file <file>', 'use an existing secret key from this file')
    .action(add);

  const example = 'agents edit scout --model opus --effort high --daily-limit 5usd';
  addAgentOptions(define(agents, 'edit <name>', "change an agent's settings; a running turn restarts", example))
    .option('--no-unix-sockets', 'stop letting it use Unix sockets')
    .option('--no-worktree', 'stop using worktrees, and work in the directory itself')
    .action(edit);
}
