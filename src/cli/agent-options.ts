// The options that `agents add` and `agents edit` share.
import { existsSync, statSync } from 'node:fs';
import { type Command, Option } from 'commander';
import type { Wilco } from '../client/wilco.ts';
import { type Allow, allowSchema, type DailyLimit, type PresetName, presetNames } from '../home/agents.ts';
import { readText } from '../home/files.ts';
import { expandPath } from '../home/home.ts';
import type { Changes } from '../host/provision/choices.ts';
import { WilcoError } from '../protocol/errors.ts';
import { byteLength } from '../protocol/event.ts';
import type { RespondTo } from '../protocol/shapes.ts';
import { option, refuse, wholeNumber } from './input.ts';

export interface AgentOptions {
  runtime?: PresetName;
  acp?: string;
  exec?: string;
  cwd?: string;
  env?: Record<string, string>;
  model?: string;
  profile?: string;
  instructions?: string;
  respondTo?: string;
  allow?: Allow;
  worktree?: boolean;
  parallel?: number;
  dailyLimit?: DailyLimit | false;
}

/** They are in every session's first prompt, and must fit in a command to a host. */
const INSTRUCTIONS_KIB = 32;

function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(text) ?? [];
  // The text is not quoted, since it may be a secret.
  if (!name) throw refuse('--env: write it as NAME=VALUE, with letters, digits and _ in the name.');
  return { ...earlier, [name]: value };
}

function instructions(given: string): string {
  const path = expandPath(given);
  const isFile = existsSync(path) && !statSync(path).isDirectory();
  if (!isFile && /^\S*(\/\S*|\.md|\.txt)$/.test(given)) throw refuse(`there is no file ${path}.`);
  const text = (isFile ? readText(path) : given).trim();
  if (byteLength(text) <= INSTRUCTIONS_KIB * 1024) return text;
  throw refuse(`they may have ${INSTRUCTIONS_KIB} KiB. Keep the rest in a file, and tell the agent to read it.`);
}

function dailyLimit(text: string): DailyLimit | false {
  if (text === 'none') return false;
  if (/^[1-9]\d{0,8}$/.test(text)) return { turns: Number(text) };
  const [, signed, spelt] = /^\$(\d*\.?\d+)$|^(\d*\.?\d+) ?usd$/i.exec(text) ?? [];
  const costUsd = Number(signed ?? spelt);
  if (costUsd > 0) return { costUsd };
  throw refuse(`"${text}" is no limit. Write 40 for turns, 5usd for dollars (a shell eats $5), or none.`);
}

export async function audience(wilco: () => Wilco, text: string): Promise<RespondTo> {
  if (text === 'owner' || text === 'anyone' || text === 'nobody') return text;
  const handles = text.split(/[\s,]+/).filter(Boolean);
  const choices = '--respond-to takes owner, anyone, nobody, or handles with commas between them.';
  if (handles.length === 0) throw refuse(choices);
  const pubkeyOf = async (name: string): Promise<string> => {
    try {
      return (await wilco().call('members.get', { name })).pubkey;
    } catch (error) {
      throw error instanceof WilcoError && error.code === 'not_found' ? refuse(`${error.message} ${choices}`) : error;
    }
  };
  return Promise.all(handles.map(pubkeyOf));
}

/** An empty text takes a setting away. */
const orNone = (text: string | undefined): string | null | undefined => (text === '' ? null : text);

/** `wilco` is called only if handles have to be looked up. */
export async function changesOf(name: string, options: AgentOptions, wilco: () => Wilco): Promise<Changes> {
  const { acp, exec, cwd, env, allow, worktree, parallel } = options;
  const command = acp ?? exec;
  return {
    name,
    preset: options.runtime,
    runtime: command === undefined ? undefined : { type: acp === undefined ? 'exec' : 'acp', command },
    model: orNone(options.model),
    profile: orNone(options.profile),
    instructions: orNone(options.instructions),
    respondTo: options.respondTo === undefined ? undefined : await audience(wilco, options.respondTo),
    dailyLimit: options.dailyLimit === false ? null : options.dailyLimit,
    cwd,
    env,
    allow,
    worktree,
    parallel,
  };
}

export const agentOptions = (command: Command): Command =>
  command
    .addOption(new Option('--runtime <name>', 'a coding agent').choices(presetNames).conflicts(['acp', 'exec']))
    .addOption(new Option('--acp <command>', 'any other ACP server').conflicts('exec'))
    .option('--exec <command>', 'any command: the request on standard input, the answer on standard output')
    .option('--cwd <dir>', 'where it works (default: here)')
    .option('--env <name=value>', 'a variable for its runtime; may be repeated', variable)
    .option('--model <name>', 'the model, as its runtime names it')
    .option('--profile <name|dir>', 'a Hermes profile')
    .option('--instructions <text|file>', 'what it is told in every thread', option('--instructions', instructions))
    .option('--respond-to <whom>', 'owner (the default), anyone, nobody, or handles with commas between them')
    .addOption(new Option('--allow <what>', 'what it may do unasked (default: edits)').choices(allowSchema.options))
    .option('--worktree', 'give each thread a git worktree and a branch of its own')
    .option('--parallel <n>', 'turns at once (default: 1, or 4 with --worktree)', wholeNumber('--parallel', 1, 64))
    .option('--daily-limit <limit>', 'turns a day, as 40, or cost, as 5usd', option('--daily-limit', dailyLimit));
