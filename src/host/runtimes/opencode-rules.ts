// Makes OpenCode ask before it acts, and keeps all that the owner's own rules deny.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { AgentSpec } from '../../home/agents.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { merge, parseSettings, readSettingsText, type Table, tableOf } from './settings-files.ts';

type ReadText = (path: string) => string | undefined;
type RuleSettings = Pick<AgentSpec, 'cwd' | 'env'> & Partial<Pick<AgentSpec, 'mcpServers'>>;

const FILE_NAMES = ['opencode.json', 'opencode.jsonc'];
const ASKING_TOOLS = ['bash', 'edit', 'webfetch'];
const EDITING_TOOLS = ['write', 'patch'];
/** Each name may be matched against all the others. */
const MAX_TOOL_NAMES_LENGTH = 20_000;

export const openCodeFolder = (env: NodeJS.ProcessEnv): string =>
  join(env.XDG_CONFIG_HOME || join(env.HOME || homedir(), '.config'), 'opencode');

const filesIn = (folder: string): string[] => FILE_NAMES.map((name) => join(folder, name));

/** From the repository's root down to the directory. */
export const projectFolders = (cwd: string): string[] =>
  dirname(cwd) === cwd || existsSync(join(cwd, '.git')) ? [cwd] : [...projectFolders(dirname(cwd)), cwd];

/** An unclosed string or comment matches too. Otherwise the search would start again at each opening inside it. */
const STRING_COMMENT_OR_VARIABLE = /"[^"\\]*(?:\\.[^"\\]*)*"?|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|\{env:([^{}]+)\}/g;

/** OpenCode puts variables in before it parses, so one may stand without quotes, for a number or a switch. */
const expandUnquoted = (text: string, env: NodeJS.ProcessEnv): string =>
  text.replace(STRING_COMMENT_OR_VARIABLE, (match, name?: string) =>
    name === undefined ? match : env[name] || 'null',
  );

/** The owner's settings, and those of the project at `cwd`, merged in OpenCode's order. */
export function readOpenCodeSettings(env: NodeJS.ProcessEnv, read: ReadText, cwd?: string): Table {
  const [folder, project] = [openCodeFolder(env), cwd === undefined ? [] : projectFolders(cwd)];
  const projectFiles = [...project, ...project.map((it) => join(it, '.opencode'))].flatMap(filesIn);
  const paths = [
    join(folder, 'config.json'),
    ...filesIn(folder),
    ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : []),
    ...projectFiles,
    ...(env.OPENCODE_CONFIG_DIR ? filesIn(env.OPENCODE_CONFIG_DIR) : []),
  ];
  const inline = parseSettings('OPENCODE_CONFIG_CONTENT', env.OPENCODE_CONFIG_CONTENT);
  // An agent may have written the project's files, so they get none of the host's variables.
  const parse = (path: string): Table =>
    parseSettings(path, expandUnquoted(read(path) ?? '', projectFiles.includes(path) ? {} : env));
  return [...paths.map(parse), inline].reduce(merge);
}

/** A lone action applies to everything. */
const byPattern = (rule: unknown): Table => (typeof rule === 'string' ? { '*': rule } : tableOf(rule));

/** `tools` is the older way to write a rule. */
function rulesOf({ tools, permission }: Table): Table {
  const switches = Object.entries(tableOf(tools)).map(([tool, isOn]) => [
    EDITING_TOOLS.includes(tool) ? 'edit' : tool,
    isOn ? 'allow' : 'deny',
  ]);
  return merge(Object.fromEntries(switches), byPattern(permission));
}

/** Only the last `*` is ever tried again. A regular expression would try them all, in exponential time. */
function matches(wildcard: string, tool: string): boolean {
  let [at, inTool] = [0, 0];
  let retry: { at: number; inTool: number } | undefined;
  while (inTool < tool.length) {
    if (wildcard[at] === '*') retry = { at: ++at, inTool };
    else if (wildcard[at] === '?' || wildcard[at] === tool[inTool]) [at, inTool] = [at + 1, inTool + 1];
    else if (retry) [at, inTool] = [retry.at, ++retry.inTool];
    else return false;
  }
  return /^\**$/.test(wildcard.slice(at));
}

/** The owner's rules for one tool, in their order, where each that does not deny asks. */
function tighten(rules: Table, tool: string): Table {
  const actions = new Map([['*', 'ask']]);
  const own = Object.entries(rules).flatMap(([key, rule]) =>
    matches(key, tool) ? Object.entries(byPattern(rule)) : [],
  );
  for (const [pattern, action] of own) {
    actions.delete(pattern);
    actions.set(pattern, action === 'deny' ? 'deny' : 'ask');
  }
  return Object.fromEntries(actions);
}

/**
 * The value of OPENCODE_PERMISSION. OpenCode merges it into the owner's rules key by key, and the last rule that matches
 * wins. A `*` after each tool's name makes a new key, which therefore comes last and keeps its own order.
 */
export function openCodePermission(agent: RuleSettings, env: NodeJS.ProcessEnv, read = readSettingsText): string {
  const given = parseSettings('OPENCODE_PERMISSION', env.OPENCODE_PERMISSION);
  const rules = merge(rulesOf(readOpenCodeSettings(env, read, agent.cwd)), given);
  if (Object.keys(rules).join('').length > MAX_TOOL_NAMES_LENGTH) {
    const limit = `The tools' names in OpenCode's permission rules can have at most ${MAX_TOOL_NAMES_LENGTH} characters in all.`;
    throw new WilcoError('user_error', `${limit} Use wildcards, such as server_*.`);
  }
  // An MCP server's tools are named SERVER_TOOL.
  const serverTools = Object.keys(agent.mcpServers ?? {}).flatMap((server) => [
    `${server}_*`,
    ...Object.keys(rules).filter((key) => key.startsWith(`${server}_`)),
  ]);
  // With `--env`, the owner has chosen the rules for OpenCode's own tools.
  const isChosen = agent.env.OPENCODE_PERMISSION !== undefined;
  const asks = [...(isChosen ? [] : ASKING_TOOLS), ...serverTools].map((tool) => [`${tool}*`, tighten(rules, tool)]);
  // `task` starts a subagent, whose requests for permission OpenCode never passes on, and then waits for.
  return JSON.stringify({ ...given, ...Object.fromEntries(asks), ...(!isChosen && { 'task*': 'deny' }) });
}
