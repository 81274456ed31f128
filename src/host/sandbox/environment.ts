// The variables of a sandboxed agent. Nothing else of the host's environment reaches it.
import { delimiter } from 'node:path';
import type { AgentSpec } from '../../home/agents.ts';
import { variablesOf } from '../runtimes/variables.ts';
import type { SandboxFolders } from './folders.ts';
import type { RuntimeSetup } from './runtimes/runtime.ts';

const CA_FILES = /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO)$/;
const HARMLESS = /^(LANG|LANGUAGE|LC_\w+|TZ|TERM|USER|LOGNAME|SHELL|JAVA_HOME|GOROOT)$/;
/** Inside, these name the sandbox's own proxy. The agent's become that proxy's upstream. */
const PROXY = /^(https?|all|no)_proxy$/i;
const XDG_FOLDERS = /^XDG_(CONFIG|DATA|STATE|CACHE)_HOME$/;
const PROVIDER_FILES = /^(GOOGLE_APPLICATION_CREDENTIALS|CODEX_CA_CERTIFICATE|AWS_(CA_BUNDLE|\w+_FILE))$/;
const LOOPBACK = 'localhost,127.0.0.1,::1';

const pick = (variables: NodeJS.ProcessEnv, isWanted: (name: string) => boolean): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(variables).filter(([name]) => isWanted(name)));

/** What the owner's settings and the host's environment give the agent. `folderVariables` are those of its runtime. */
export function agentVariables(
  agent: AgentSpec,
  setup: RuntimeSetup,
  folderVariables: string[],
  inherited: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  const patterns = [HARMLESS, CA_FILES, setup.passes, ...setup.providers.map(({ variables }) => variables)];
  const isPassed = (name: string): boolean =>
    patterns.some((it) => it?.test(name)) || (setup.namedVariables ?? []).includes(name);
  const passed = pick({ ...inherited, ...setup.settingsVariables }, isPassed);
  // These have said where the owner's settings are. The agent's copy is in its own home.
  const isMoved = (name: string): boolean =>
    folderVariables.includes(name) || (folderVariables.length > 0 && XDG_FOLDERS.test(name));
  const variables = { ...passed, ...variablesOf(agent, inherited.PATH), ...setup.variables };
  return pick(variables, (name) => !PROXY.test(name) && !isMoved(name));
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
  // Otherwise `npm test` looks for a newer npm, and the owner is asked about its registry.
  npm_config_update_notifier: 'false',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
});

/** Its CA certificates, and its provider's credentials. */
export const filesNamedBy = (variables: NodeJS.ProcessEnv): string[] =>
  Object.entries(variables).flatMap(([name, path]) =>
    (CA_FILES.test(name) || PROVIDER_FILES.test(name)) && path?.startsWith('/') ? path : [],
  );

/** The agent's own proxy, or else the host's. */
export function upstreamProxyOf({ env }: AgentSpec, inherited: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  const hasOwn = Object.keys(env).some((name) => /^https?_proxy$/i.test(name));
  return pick({ ...(!hasOwn && inherited), ...env }, (name) => PROXY.test(name));
}
