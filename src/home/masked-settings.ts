// An agent's settings with secrets masked. A secret can look like anything, so only what is known to be harmless stays:
// programs, packages, paths, the names of options and variables, and the host of a URL.
import { basename } from 'node:path';
import { type AgentSettings, settingsSchema } from '../protocol/hosting.ts';
import { type AgentSpec, isSandboxed, type McpServerSpec } from './agents.ts';

const MASK = '***';

const COMMON_WORD =
  /^(acp|mcp|sse|stdio|http|api|v\d{1,2}|run|exec|ci|install|sync|build|dlx|serve|server|start|tool|-it|\.)$/;
const SECRET_NAME = /key|token|secret|pass|pwd|auth|cred|bearer|cookie|header|^-[pPuHkt]$/i;
const OPTION = /^(-[a-zA-Z]|--[a-z][a-zA-Z-]{0,40})$/;
const PROGRAM = /^[\w@./~+-]+$/;
const PATH = /^(~|\.{1,2})?\/[\w@./-]*$|^[\w./-]+\.([cm]?[jt]s|py|rb|sh|jar|json|ya?ml|toml)$/;
const PACKAGE_RUNNER = /^(npx|bunx|uvx)$/;
const PACKAGE = /^(@[a-z\d-]+\/)?[a-z][a-z\d._-]*(@[\w.^~-]+)?$/;
const SHELL_OPERATOR = /^[|&;]+$/;
const SHELL_TOKEN = /(?:\\.|'[^']*'?|"(?:\\.|[^"\\])*"?|[^\s'"\\|&;])+|[|&;]+/gs;

/** A long run of letters and digits is more likely a key than a name. */
const looksRandom = (text: string): boolean =>
  (text.match(/[a-z\d]{12,}/gi) ?? []).some((run) => run.length >= 24 || /\d/.test(run));

const maskValues = (variables: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.keys(variables).map((name) => [name, MASK]));

function maskUrl(text: string): string {
  if (!URL.canParse(text)) return MASK;
  const { protocol, username, password, host, pathname, search, hash } = new URL(text);
  // An unescaped / or ? in a password makes the start of the password parse as the host.
  if (`${pathname}${search}${hash}`.includes('@') || !/^[\w.:[\]-]*$/.test(host)) return `${protocol}//${MASK}`;
  const labels = host.split('.').map((label) => (looksRandom(label) ? MASK : label));
  const segments = pathname.split('/').map((segment) => (segment === '' || COMMON_WORD.test(segment) ? segment : MASK));
  const login = username || password ? `${MASK}@` : '';
  return `${protocol}//${login}${labels.join('.')}${segments.join('/')}${search && `?${MASK}`}${hash && `#${MASK}`}`;
}

function maskArgument(word: string, previous = ''): string {
  if (OPTION.test(previous) && SECRET_NAME.test(previous) && !word.startsWith('--')) return MASK;
  if (/^[a-z][a-z\d+]*:\/\/\S+$/i.test(word)) return maskUrl(word);
  const [, name, value = ''] = /^([\w-]+)=([^=].*)$/s.exec(word) ?? [];
  if (name && OPTION.test(name)) return `${name}=${value.startsWith('--') ? MASK : maskArgument(value, name)}`;
  if (name && /^[A-Z][A-Z\d_]*$/.test(name) && !looksRandom(name)) return `${name}=${MASK}`;
  const isHarmless = COMMON_WORD.test(word) || OPTION.test(word) || PATH.test(word);
  return isHarmless && !looksRandom(word) ? word : MASK;
}

/** One program and its arguments, which a shell lets variables precede. */
function maskWords(words: string[]): string[] {
  const programAt = words.findIndex((word) => !/^\w+=/.test(word));
  const runsPackage = PACKAGE_RUNNER.test(basename(words[programAt] ?? ''));
  const packageAt = runsPackage ? words.findIndex((word, at) => at > programAt && !/^(-y|--yes)$/.test(word)) : -1;
  return words.map((word, at) => {
    const isName = (at === programAt && PROGRAM.test(word)) || (at === packageAt && PACKAGE.test(word));
    return isName ? word : maskArgument(word, words[at - 1]);
  });
}

export function maskCommandLine(line: string): string {
  const masked: string[] = [];
  let words: string[] = [];
  for (const token of line.match(SHELL_TOKEN) ?? []) {
    if (SHELL_OPERATOR.test(token)) {
      masked.push(...maskWords(words), token);
      words = [];
    } else words.push(token.replace(/^(['"])(.*)\1$/s, '$2'));
  }
  return [...masked, ...maskWords(words)].join(' ');
}

function maskServer(server: McpServerSpec): McpServerSpec {
  if (server.type !== 'stdio') return { ...server, url: maskUrl(server.url), headers: maskValues(server.headers) };
  const [command = MASK, ...args] = maskWords([server.command, ...server.args]);
  return { ...server, command, args, env: maskValues(server.env) };
}

/** The label may be the end of a longer name, as in `api_key`, and may be quoted or in bold. */
const LABELLED_SECRET =
  /((?:key|token|secret|pass(?:word|wd|phrase))["'`*]*(?:[ \t]*[:=][ \t*]*| is )|\bBearer |Authorization: Basic )(?:"[^"\n]*"|\S+)/gi;
const URL_IN_WORD = /^(.*?)\b([a-z][a-z\d+]{0,20}:\/\/.+?)([)>"'`.,]*)$/i;

function maskProseWord(word: string): string {
  const [, before = '', url, after = ''] = URL_IN_WORD.exec(word) ?? [];
  if (url) return maskProseWord(before) + maskUrl(url) + after;
  return looksRandom(word) || /^\W*[A-Z][A-Z\d_]*=./.test(word) ? MASK : word;
}

/** Prose is kept, except for URLs' secret parts, words that look like keys, and values labelled as secrets. */
const maskProse = (text: string): string => text.replace(LABELLED_SECRET, `$1${MASK}`).replace(/\S+/g, maskProseWord);

export const maskedSettings = (spec: AgentSpec): AgentSettings =>
  settingsSchema.parse({
    ...spec,
    sandbox: isSandboxed(spec),
    runtime: { type: spec.runtime.type, command: maskCommandLine(spec.runtime.command) },
    setup: spec.setup && maskCommandLine(spec.setup),
    check: spec.check && maskCommandLine(spec.check),
    checkTimeout: spec.checkTimeout,
    env: maskValues(spec.env),
    mcpServers: Object.fromEntries(Object.entries(spec.mcpServers).map(([name, it]) => [name, maskServer(it)])),
    instructions: spec.instructions && maskProse(spec.instructions),
  });
