import { statSync } from 'node:fs';
import { type Command, Option } from 'commander';
import type { Wilco } from '../../client/wilco.ts';
import { expandPath, Home } from '../../home/home.ts';
import { readIdentity } from '../../home/identity.ts';
import { readKeyFile } from '../../home/key-file.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { Key } from '../../protocol/keys.ts';
import { socketUrl } from '../../protocol/links.ts';
import type { RespondTo } from '../../protocol/shapes.ts';
import * as templates from '../../protocol/templates.ts';
import { define } from '../help.ts';
import { newHandle, option, refuse, wholeNumber } from '../input.ts';
import { isJson, note, show, warn } from '../output.ts';
import { connect } from '../session.ts';
import { audienceOf } from '../text/agents.ts';

interface AddOptions {
  acp?: string;
  exec?: string;
  outside?: boolean;
  cwd?: string;
  env?: Record<string, string>;
  respondTo?: string;
  parallel?: number;
  keyFile?: string;
}

function directory(text: string): string {
  const path = expandPath(text);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw refuse(`there is no directory ${path}.`);
}

function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(text) ?? [];
  // The text is not quoted, since it may be a secret.
  if (!name) throw refuse('--env: write it as NAME=VALUE, with letters, digits and _ in the name.');
  return { ...earlier, [name]: value };
}

async function audience(wilco: Wilco, text = 'owner'): Promise<RespondTo> {
  if (text === 'owner' || text === 'anyone' || text === 'nobody') return text;
  const handles = text.split(/[\s,]+/).filter(Boolean);
  const choices = '--respond-to takes owner, anyone, nobody, or handles with commas between them.';
  if (handles.length === 0) throw refuse(choices);
  const pubkeyOf = async (name: string): Promise<string> => {
    try {
      return (await wilco.call('members.get', { name })).pubkey;
    } catch (error) {
      throw error instanceof WilcoError && error.code === 'not_found' ? refuse(`${error.message} ${choices}`) : error;
    }
  };
  return Promise.all(handles.map(pubkeyOf));
}

async function addOutside(name: string, options: AddOptions, key = Key.generate()): Promise<void> {
  const wilco = connect();
  const [{ url }, respondTo] = await Promise.all([wilco.call('me', {}), audience(wilco, options.respondTo)]);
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

async function addHosted(name: string, options: AddOptions, key?: Key): Promise<void> {
  const { acp, exec, cwd = process.cwd(), env = {}, parallel = 1 } = options;
  const command = (acp ?? exec)?.trim();
  if (!command) throw refuse('Say what runs the agent: --acp "COMMAND", --exec "COMMAND" or --outside.');
  const home = new Home();
  const identity = readIdentity(home);
  if (identity.key.pubkey !== home.key('identity').pubkey) {
    throw refuse(`The host in ${home.dir} belongs to that home's identity. Unset ${identity.source} to add an agent.`);
  }

  const wilco = connect(identity);
  const respondTo = await audience(wilco, options.respondTo);
  const runtime = { type: acp === undefined ? 'exec' : 'acp', command } as const;
  const { addAgent } = await import('../../admin/hosting.ts');
  const agent = await addAgent(home, { name, runtime, cwd, env, respondTo, parallel, key });
  show(agent, (added) => [
    `Added ${added.name}. It is in #general, works in ${cwd}, and answers ${audienceOf(added)}.`,
    `Try: wilco ask ${added.name} "Hello"`,
  ]);
  if (agent.status === 'offline') warn('No host is running here, so its mentions are held until you run `wilco up`.');
}

function add(handle: string, options: AddOptions): Promise<void> {
  const key = options.keyFile === undefined ? undefined : readKeyFile(options.keyFile);
  return (options.outside ? addOutside : addHosted)(newHandle(handle), options, key);
}

export function registerAdd(agents: Command): void {
  const hostedOnly = ['acp', 'exec', 'cwd', 'env', 'parallel'];
  define(
    agents,
    'add <name>',
    'make an agent that runs on this machine, or admit an outside one',
    'agents add scout --acp claude-agent-acp --cwd ~/code/app',
    `agents add shout --exec "tr a-z A-Z" --respond-to anyone`,
    'agents add bot --outside',
  )
    .addOption(new Option('--acp <command>', 'an ACP server, such as claude-agent-acp').conflicts('exec'))
    .option('--exec <command>', 'any command: the request on standard input, the answer on standard output')
    .addOption(new Option('--outside', 'only make a key, for a Nostr client that runs elsewhere').conflicts(hostedOnly))
    .option('--cwd <dir>', 'where it works (default: here)', option('--cwd', directory))
    .option('--env <name=value>', 'a variable for its runtime; may be repeated', variable)
    .option('--respond-to <whom>', 'owner (the default), anyone, nobody, or handles with commas between them')
    .option('--parallel <n>', 'how many turns it may run at once (default: 1)', wholeNumber('--parallel', 1, 64))
    .option('--key-file <file>', 'use a key that it already has')
    .action(add);
}
