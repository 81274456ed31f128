// The variables of a sandboxed agent. Nothing else of the host's environment reaches it.
import { delimiter } from 'node:path';
import type { AgentSpec } from '../../home/agents.ts';
import { openCodeMcpRules } from '../runtimes/environment.ts';
import { variablesOf } from '../runtimes/variables.ts';
import type { SandboxFolders } from './folders.ts';
import { providerOf } from './providers.ts';

const CA_FILES = /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO)$/;
const HARMLESS = /^(LANG|LANGUAGE|LC_\w+|TZ|TERM|USER|LOGNAME|SHELL|JAVA_HOME|GOROOT)$/;
/** Inside, these name the sandbox's own proxy. The agent's become that proxy's upstream. */
const PROXY = /^(https?|all|no)_proxy$/i;
const LOOPBACK = 'localhost,127.0.0.1,::1';

const pick = (variables: NodeJS.ProcessEnv, isWanted: (name: string) => boolean): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(variables).filter(([name]) => isWanted(name)));

/** What the owner's settings and the host's environment give the agent. */
export function agentVariables(agent: AgentSpec, inherited: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  const provider = providerOf(agent);
  const isPassed = (name: string): boolean => [HARMLESS, CA_FILES, provider?.variables].some((it) => it?.test(name));
  const variables = { ...pick(inherited, isPassed), ...variablesOf(agent, inherited.PATH) };
  return pick({ ...variables, ...openCodeMcpRules(agent, variables.OPENCODE_PERMISSION) }, (it) => !PROXY.test(it));
}

/** What the sandbox sets, whatever the owner has. */
export const sandboxVariables = (folders: SandboxFolders, { PATH }: NodeJS.ProcessEnv): NodeJS.ProcessEnv => ({
  PATH: [folders.bin, PATH || '/usr/bin:/bin'].join(delimiter),
  HOME: folders.home,
  TMPDIR: folders.tmp,
  // By default private addresses skip the proxy too, and there is no other way to them.
  NO_PROXY: LOOPBACK,
  no_proxy: LOOPBACK,
  NODE_USE_ENV_PROXY: '1',
});

export const caFilesOf = (variables: NodeJS.ProcessEnv): string[] =>
  Object.entries(variables).flatMap(([name, path]) => (CA_FILES.test(name) && path?.startsWith('/') ? path : []));

/** The agent's own proxy, or else the host's. */
export function upstreamProxyOf({ env }: AgentSpec, inherited: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  const hasOwn = Object.keys(env).some((name) => /^https?_proxy$/i.test(name));
  return pick({ ...(!hasOwn && inherited), ...env }, (name) => PROXY.test(name));
}
