// Works out what an agent's runtime needs in its sandbox: the owner's settings for it, its provider, and its login.
import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { AgentSpec, PresetName } from '../../home/agents.ts';
import type { Home } from '../../home/home.ts';
import { knownRuntimeOf } from '../runtimes/presets.ts';
import { variablesOf } from '../runtimes/variables.ts';
import { agentVariables, filesNamedBy } from './environment.ts';
import { createResolver } from './file-access.ts';
import { ownerHomes } from './hidden.ts';
import { listLoginFiles, loginFolder, readLoginSettings } from './logins.ts';
import { allowedHostsOf, baseUrlsIn } from './network.ts';
import { OwnerFiles } from './owner-files.ts';
import { isWithin, isWithinAny } from './paths.ts';
import { sandboxedRuntimes } from './runtimes/index.ts';
import { type RuntimeSetup, resolveSetting } from './runtimes/runtime.ts';

/** Each is by its path in the agent's home. */
export interface HomeContents {
  texts: Record<string, string>;
  /** The real paths of the owner's files. */
  copies: Record<string, string>;
  links: Record<string, string>;
  /** What is deleted first, so that what the owner has deleted goes too. */
  replaced: string[];
}

export interface RuntimeNeeds {
  variables: NodeJS.ProcessEnv;
  allowedHosts: string[];
  /** Refused without a question, unless they are allowed. */
  refusedHosts: string[];
  /** Opened if they exist. */
  readable: string[];
  writable: string[];
  contents: HomeContents;
  checkoutFiles: Record<string, string>;
  /** Nothing that Wilco can see would let it use a model. */
  lacksLogin: boolean;
  warnings: string[];
}

interface Login {
  variables: NodeJS.ProcessEnv;
  writable: string[];
  links: Record<string, string>;
  replaced: string[];
}

const NO_SETUP: RuntimeSetup = { providers: [], files: {}, copies: {} };
const NO_LOGIN: Login = { variables: {}, writable: [], links: {}, replaced: [] };
const CREDENTIAL = /_(KEY|KEY_ID|TOKEN|CREDENTIALS)$|^AWS_|^CLAUDE_CODE_USE_/;

/** Without a login the folder stays closed, or a runtime would save one agent's own key there for all. */
function findLogin(home: Home, runtime: PresetName): Login {
  const { readFrom, files } = sandboxedRuntimes[runtime].login;
  const [folder, saved] = [loginFolder(home, runtime), listLoginFiles(home, runtime)];
  const writable = saved.length > 0 ? [folder] : [];
  if ('variable' in readFrom) return { ...NO_LOGIN, writable, variables: { [readFrom.variable]: writable[0] } };
  const links = Object.fromEntries(saved.map((name) => [join(readFrom.folder, name), join(folder, name)]));
  return { variables: {}, writable, links, replaced: files.map((name) => join(readFrom.folder, name)) };
}

/** An MCP server runs in the sandbox too, and cannot start unless it sees the directory that the owner gave it. */
const serverFolders = ({ mcpServers }: AgentSpec): string[] =>
  Object.values(mcpServers)
    .flatMap((server) => (server.type === 'stdio' && server.cwd) || [])
    .filter((folder) => existsSync(folder) && !ownerHomes().some((home) => isWithin(realpathSync(folder), home)));

/** Wilco's sandbox hides the owner's home anyway, so only the paths that may be in the agent's directories matter. */
function warnOfUnprotected(agent: AgentSpec, { unprotectedPaths = [] }: RuntimeSetup, ownerHome: string): string[] {
  const opened = [agent.cwd, ...agent.readable, ...agent.writable];
  const paths = unprotectedPaths.filter((path) => isWithinAny(opened, resolveSetting(path, agent.cwd, ownerHome)));
  const cause = `The runtime's own sandbox cannot start within Wilco's, so its rules do not keep ${agent.name} from`;
  return paths.length > 0 ? [`${cause} ${paths.join(', ')}. Move those files, or use --worktree.`] : [];
}

export function findRuntimeNeeds(
  home: Home,
  agent: AgentSpec,
  agentHome: string,
  inherited: NodeJS.ProcessEnv = process.env,
): RuntimeNeeds {
  const name = knownRuntimeOf(agent);
  const runtime = name && sandboxedRuntimes[name];
  const owner = new OwnerFiles(home, createResolver(home, agent));
  const env = { ...inherited, ...variablesOf(agent) };
  const ownerHome = env.HOME || homedir();
  const chosenAtLogin = name ? readLoginSettings(home, name) : {};
  const login = name ? findLogin(home, name) : NO_LOGIN;
  const isLoggedIn = login.writable.length > 0;
  const setup = runtime?.setUp({ agent, env, ownerHome, agentHome, owner, chosenAtLogin, isLoggedIn }) ?? NO_SETUP;

  const variables = { ...agentVariables(agent, setup, runtime?.folderVariables ?? [], inherited), ...login.variables };
  const baseUrls = [...baseUrlsIn(variables), ...(setup.baseUrls ?? [])];
  const copies = Object.entries(setup.copies).flatMap(([to, from]) =>
    owner.list(from).map(({ relative, real }) => [join(to, relative), real]),
  );
  const hasKey = setup.hasKey || Object.entries(variables).some(([it, value]) => value && CREDENTIAL.test(it));
  const hasOwnServer = baseUrls.length > 0 || setup.providers.some(({ hosts }) => hosts[0]?.startsWith('localhost:'));
  return {
    variables,
    allowedHosts: allowedHostsOf(agent, setup.providers, baseUrls),
    refusedHosts: setup.refusedHosts ?? [],
    readable: [...filesNamedBy(variables), ...(setup.readable ?? []), ...serverFolders(agent)],
    writable: login.writable,
    contents: {
      texts: setup.files,
      copies: Object.fromEntries(copies),
      links: login.links,
      replaced: [...Object.keys(setup.copies), ...login.replaced],
    },
    checkoutFiles: setup.checkoutFiles ?? {},
    lacksLogin: name !== undefined && !isLoggedIn && !hasKey && !hasOwnServer,
    warnings: [...owner.warnings, ...(setup.warnings ?? []), ...warnOfUnprotected(agent, setup, ownerHome)],
  };
}
