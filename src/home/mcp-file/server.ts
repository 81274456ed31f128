// Turns one server's entry, in any client's spelling, into the form that Wilco stores.
import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse as parseDotenv } from 'dotenv';
import { z } from 'zod';
import { firstIssue } from '../../protocol/errors.ts';
import type { McpServerSpec } from '../agents.ts';
import { readText } from '../files.ts';
import { expand, expandValue, type VariableScope } from './variables.ts';

export interface ServerScope extends VariableScope {
  warn(text: string): void;
}

const scalar = z.union([z.string(), z.boolean().transform(String)], 'must be a text, a number, true or false');
const text = z.string().trim().nullish();
const values = z.record(z.string(), scalar.nullable(), 'must be an object of names and values').nullish();

const entrySchema = z.object({
  type: text,
  transport: text,
  transportType: text,
  command: text,
  args: z.array(scalar, 'must be a list').nullish(),
  env: values,
  envFile: text,
  cwd: text,
  url: text,
  httpUrl: text,
  serverUrl: text,
  headers: values,
  disabled: z.boolean().nullish(),
  enabled: z.boolean().nullish(),
});
type Entry = z.infer<typeof entrySchema>;

const TRANSPORTS = new Map<string, McpServerSpec['type']>([
  ['stdio', 'stdio'],
  ['local', 'stdio'],
  ['http', 'http'],
  ['streamablehttp', 'http'],
  ['sse', 'sse'],
]);

/** Without these, the server would fail to log in, or would offer tools that its owner has turned off. */
const UNSUPPORTED_KEYS = /^(oauth|auth|authProviderType|headersHelper|(include|exclude|disabled)Tools)$/;
const DESCRIPTIVE_KEYS = /^(name|description|version|gallery|\$?_?comment|\/\/)$/;

const disabledSchema = z.union([z.object({ disabled: z.literal(true) }), z.object({ enabled: z.literal(false) })]);

export const isDisabled = (entry: unknown): boolean => disabledSchema.safeParse(entry).success;

/** Whether this is the entry that `wilco setup` writes into a harness's settings. */
export function isWilcoServer(name: string, entry: unknown): boolean {
  const { command, args } = entrySchema.safeParse(entry).data ?? {};
  return name === 'wilco' && args?.includes('mcp') === true && [command, ...args].some((it) => it?.includes('wilco'));
}

const isEmpty = (value: unknown): boolean => !value || (typeof value === 'object' && Object.keys(value).length === 0);

function checkOtherKeys(entry: object, used: RegExp, { warn }: ServerScope): void {
  const others = Object.entries(entry)
    .filter(([key, value]) => !used.test(key) && !DESCRIPTIVE_KEYS.test(key) && !isEmpty(value))
    .map(([key]) => key);
  const unsupported = others.find((key) => UNSUPPORTED_KEYS.test(key));
  if (unsupported)
    throw new Error(`Wilco cannot pass "${unsupported}" on to a runtime. Remove it, or disable the server.`);
  if (others.length > 0) warn(`Wilco ignores ${others.map((key) => JSON.stringify(key)).join(', ')}.`);
}

function declaredTransport({ type, transport, transportType }: Entry): McpServerSpec['type'] | undefined {
  const given = type || transport || transportType;
  if (!given) return undefined;
  const known = TRANSPORTS.get(given.toLowerCase().replace(/[-_ ]/g, ''));
  if (known) return known;
  throw new Error(`the type ${JSON.stringify(given)} is not supported. Use stdio, http or sse.`);
}

const expandValues = (given: Entry['env'], scope: ServerScope): Record<string, string> =>
  Object.fromEntries(
    Object.entries(given ?? {}).flatMap(([name, value]) => (value === null ? [] : [[name, expandValue(value, scope)]])),
  );

function readEnvFile(given: string, scope: ServerScope): Record<string, string> {
  const path = resolve(scope.project, expand(given, scope));
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new Error(`its envFile ${path} does not exist.`);
  return parseDotenv(readText(path));
}

/** Cursor allows a whole command line in `command`. */
function splitCommand(command: string, folder: string, scope: ServerScope): string[] {
  const whole = expand(command, scope);
  if (!/\s/.test(command) || existsSync(resolve(folder, whole))) return [whole];
  if (/["'\\|&;<>`=]/.test(command))
    throw new Error('"command" must be one program. Put its arguments in "args", and its variables in "env".');
  return command.split(/\s+/).map((word) => expand(word, scope));
}

/** The server will start in the agent's directory, so an argument that names one of the project's files is made absolute. */
function resolveArgument(word: string, index: number, project: string): string {
  const mayBePath = /^[^-@/].*\//.test(word) || (index === 0 && /^\w.*\.\w+$/.test(word));
  return mayBePath && existsSync(resolve(project, word)) ? resolve(project, word) : word;
}

function parseLocal(entry: Entry, line: string, scope: ServerScope): McpServerSpec {
  const cwd = entry.cwd ? resolve(scope.project, expand(entry.cwd, scope)) : undefined;
  if (cwd && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`its cwd ${cwd} does not exist.`);
  const folder = cwd ?? scope.project;
  const [program = '', ...leading] = splitCommand(line, folder, scope);
  const args = [...leading, ...(entry.args ?? []).map((word) => expand(word, scope))];
  return {
    type: 'stdio',
    command: program.includes('/') ? resolve(folder, program) : program,
    args: cwd ? args : args.map((word, index) => resolveArgument(word, index, folder)),
    env: { ...(entry.envFile ? readEnvFile(entry.envFile, scope) : {}), ...expandValues(entry.env, scope) },
    ...(cwd && { cwd }),
  };
}

function parseRemote(
  entry: Entry,
  address: string,
  type: 'http' | 'sse' | undefined,
  scope: ServerScope,
): McpServerSpec {
  const url = expand(address, scope);
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw new Error('its URL is not a valid http or https URL.');
  const headers = expandValues(entry.headers, scope);
  // Text that was copied from a web page can have no-break spaces, which only look right.
  const [garbled] = Object.entries(headers).find((header) => /[^ -~]/.test(header.join(''))) ?? [];
  if (garbled)
    throw new Error(`the header ${JSON.stringify(garbled)} has a character that is not plain ASCII. Retype it.`);
  // Most clients leave the type out. By convention, an SSE server's path ends in /sse.
  const isSse = !entry.httpUrl && /\/sse\/?$/.test(new URL(url).pathname);
  return { type: type ?? (isSse ? 'sse' : 'http'), url, headers };
}

export function parseServer(given: unknown, scope: ServerScope): McpServerSpec {
  if (typeof given !== 'object' || given === null || Array.isArray(given))
    throw new Error('it must be an object with a "command" or a "url".');
  const parsed = entrySchema.safeParse(given);
  if (!parsed.success) throw new Error(`${firstIssue(parsed.error)}.`);
  const entry = parsed.data;
  const [key, other] = (['command', 'url', 'httpUrl', 'serverUrl'] as const).filter((it) => entry[it]);
  if (!key) throw new Error('it has neither a "command" nor a "url".');
  if (other) throw new Error(`it has both "${key}" and "${other}". Keep one of them.`);

  const type = declaredTransport(entry);
  if (key === 'command' && (type ?? 'stdio') === 'stdio') {
    checkOtherKeys(given, /^(type|transport(Type)?|enabled|command|args|env|envFile|cwd)$/, scope);
    return parseLocal(entry, entry[key] ?? '', scope);
  }
  if (key === 'command' || type === 'stdio') throw new Error(`the type ${type} does not go with "${key}".`);
  checkOtherKeys(given, /^(type|transport(Type)?|enabled|url|httpUrl|serverUrl|headers)$/, scope);
  return parseRemote(entry, entry[key] ?? '', type, scope);
}
