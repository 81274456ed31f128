// The options that `agents add` and `agents edit` share.
import { existsSync, statSync } from 'node:fs';
import { type Command, Option } from 'commander';
import type { Wilco } from '../client/wilco.ts';
import { type Allow, allowSchema, type DailyLimit, type PresetName, presetNames } from '../home/agents.ts';
import { readText } from '../home/files.ts';
import { expandPath } from '../home/home.ts';
import type { AgentChanges } from '../host/provision/choices.ts';
import { WilcoError } from '../protocol/errors.ts';
import { byteLength } from '../protocol/event.ts';
import type { RespondTo } from '../protocol/shapes.ts';
import { DAY, parseDuration, SECOND } from '../protocol/time.ts';
import { integerParser, optionParser, userError } from './input.ts';
import { warn } from './output.ts';

export interface AgentOptions {
  runtime?: PresetName;
  acp?: string;
  exec?: string;
  cwd?: string;
  env?: Record<string, string>;
  model?: string;
  effort?: string;
  /** The paths of the files. */
  mcp?: string[];
  profile?: string;
  instructions?: string;
  respondTo?: string;
  allow?: Allow;
  sandbox?: boolean;
  readable?: string[];
  writable?: string[];
  network?: string[];
  unixSockets?: boolean;
  worktree?: boolean;
  setup?: string;
  check?: string;
  checkTimeout?: number;
  parallel?: number;
  dailyLimit?: DailyLimit | false;
}

/** Instructions go into every session's first prompt, and must fit in a command to a host. */
const MAX_INSTRUCTIONS_KIB = 32;

function parseEnvVariable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(text) ?? [];
  // The error does not quote the text, which may be a secret.
  if (!name) throw userError('--env: write it as NAME=VALUE, with letters, digits and _ in the name.');
  return { ...earlier, [name]: value };
}

function readInstructions(textOrPath: string): string {
  const path = expandPath(textOrPath);
  const isFile = existsSync(path) && !statSync(path).isDirectory();
  if (!isFile && /^\S*(\/\S*|\.md|\.txt)$/.test(textOrPath)) throw userError(`there is no file ${path}.`);
  const text = (isFile ? readText(path) : textOrPath).trim();
  if (byteLength(text) <= MAX_INSTRUCTIONS_KIB * 1024) return text;
  throw userError(`the limit is ${MAX_INSTRUCTIONS_KIB} KiB. Keep the rest in a file, and tell the agent to read it.`);
}

function parseDailyLimit(text: string): DailyLimit | false {
  if (text === 'none') return false;
  if (/^[1-9]\d{0,8}$/.test(text)) return { turns: Number(text) };
  const [, dollars, usd] = /^\$(\d*\.?\d+)$|^(\d*\.?\d+) ?usd$/i.exec(text) ?? [];
  const costUsd = Number(dollars ?? usd);
  if (costUsd > 0) return { costUsd };
  throw userError(
    `"${text}" is not a valid limit. Write 40 for turns, 5usd for dollars (a shell would expand $5), or none.`,
  );
}

function parseCheckTimeout(text: string): number {
  const ms = parseDuration(text);
  if (ms >= SECOND && ms <= DAY) return ms;
  throw userError(`"${text}" is not between 1s and 24h.`);
}

export async function resolveRespondTo(wilco: () => Wilco, text: string): Promise<RespondTo> {
  if (text === 'owner' || text === 'anyone' || text === 'nobody') return text;
  const handles = text.split(/[\s,]+/).filter(Boolean);
  const choices = '--respond-to takes owner, anyone, nobody, or a comma-separated list of handles.';
  if (handles.length === 0) throw userError(choices);
  const findPubkey = async (name: string): Promise<string> => {
    try {
      return (await wilco().call('members.get', { name })).pubkey;
    } catch (error) {
      throw error instanceof WilcoError && error.code === 'not_found'
        ? userError(`${error.message} ${choices}`)
        : error;
    }
  };
  return Promise.all(handles.map(findPubkey));
}

/** An empty value clears a setting. */
const emptyToNull = (text: string | undefined): string | null | undefined => (text === '' ? null : text);

async function readMcpOption(files: string[]): Promise<AgentChanges['mcpServers']> {
  // Loaded lazily, because every `agents` command loads this file.
  const { readMcpFiles } = await import('../home/mcp-file/read.ts');
  const { servers, warnings } = readMcpFiles(files.filter((file) => file !== '').map((file) => expandPath(file)));
  warn(...warnings);
  return servers;
}

/** `wilco` is called only if handles have to be looked up. */
export async function toAgentChanges(name: string, options: AgentOptions, wilco: () => Wilco): Promise<AgentChanges> {
  const { acp, exec, cwd, env, allow, sandbox, readable, writable, network, unixSockets, worktree, parallel } = options;
  const command = acp ?? exec;
  return {
    name,
    preset: options.runtime,
    runtime: command === undefined ? undefined : { type: acp === undefined ? 'exec' : 'acp', command },
    model: emptyToNull(options.model),
    effort: emptyToNull(options.effort?.trim().toLowerCase()),
    mcpServers: options.mcp && (await readMcpOption(options.mcp)),
    profile: emptyToNull(options.profile),
    setup: emptyToNull(options.setup?.trim()),
    check: emptyToNull(options.check?.trim()),
    checkTimeout: options.checkTimeout,
    instructions: emptyToNull(options.instructions),
    respondTo: options.respondTo === undefined ? undefined : await resolveRespondTo(wilco, options.respondTo),
    dailyLimit: options.dailyLimit === false ? null : options.dailyLimit,
    cwd,
    env,
    allow,
    sandbox,
    readable,
    writable,
    network,
    unixSockets,
    worktree,
    parallel,
  };
}

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
const LIST_HELP = 'may be repeated, and "" removes them';

export const addAgentOptions = (command: Command): Command =>
  command
    .addOption(
      new Option('--runtime <name>', 'the coding agent to run').choices(presetNames).conflicts(['acp', 'exec']),
    )
    .addOption(new Option('--acp <command>', 'run any other ACP server').conflicts('exec'))
    .option(
      '--exec <command>',
      'run any command; it reads the request from standard input and writes the answer to standard output',
    )
    .option('--cwd <dir>', "the agent's working directory (default: the current one)")
    .option('--env <name=value>', 'an environment variable for the runtime; may be repeated', parseEnvVariable)
    .option('--model <name>', 'the model, by the name that the runtime uses')
    .option('--effort <level>', 'how hard the model thinks, by a level that the runtime offers, such as low or high')
    .option(
      '--mcp <file>',
      'a JSON file of MCP servers for the agent, in the usual mcpServers format; may be repeated, and "" removes them',
      collect,
    )
    .option('--profile <name|dir>', 'a Hermes profile')
    .option(
      '--instructions <text|file>',
      'instructions that the agent gets in every thread',
      optionParser('--instructions', readInstructions),
    )
    .option(
      '--respond-to <whom>',
      'who may ask it: owner (the default), anyone, nobody, or a comma-separated list of handles',
    )
    .addOption(
      new Option('--allow <what>', 'what it may do without approval (default: edits)').choices(allowSchema.options),
    )
    .option('--sandbox', 'run it in a sandbox (the default, except for --exec)')
    .option('--no-sandbox', 'run it unconfined, with all your files and your network')
    .option('--readable <dir>', `let it read this outside its directory; ${LIST_HELP}`, collect)
    .option('--writable <dir>', `let it write to this outside its directory; ${LIST_HELP}`, collect)
    .option('--network <host>', `let it connect to this host without asking; ${LIST_HELP}`, collect)
    .option('--unix-sockets', 'let it use Unix sockets, including any in the folders that it can read')
    .option(
      '--worktree',
      'recommended in a repository: work on each task in a git worktree, for you to review and land',
    )
    .option('--setup <command>', 'a command that runs once in each new worktree, such as "npm ci"')
    .option('--check <command>', 'a command that must pass on each revision before it lands, such as "npm test"')
    .option(
      '--check-timeout <time>',
      'how long the check may take before it counts as failed (default: 15m)',
      optionParser('--check-timeout', parseCheckTimeout),
    )
    .option(
      '--parallel <n>',
      'how many turns it may run at once (default: 1, or 4 with --worktree)',
      integerParser('--parallel', 1, 64),
    )
    .option(
      '--daily-limit <limit>',
      'a daily limit on turns (40) or on cost (5usd)',
      optionParser('--daily-limit', parseDailyLimit),
    );
