// Runs one agent's commands in its sandbox. It opens at the first command, and costs nothing while it is closed.

import { chmodSync, mkdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import type { Logger } from 'pino';
import type { HostedAgent } from '../../home/agents.ts';
import { writePrivate } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { readOwnerKeys } from '../../home/pairing.ts';
import { CHANNEL_VARIABLE, type SandboxChannel, type SandboxRoute } from '../../home/sandbox-channel.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { randomHex } from '../../protocol/keys.ts';
import { type Connection, canonicalHost } from '../../protocol/network-hosts.ts';
import { type CommandOptions, type Executor, type Launch, runLaunch } from '../core/executor.ts';
import { agentFilesFolder } from '../files/received.ts';
import { LAUNCHER } from '../runtimes/environment.ts';
import { contextFolder } from '../runtimes/exec.ts';
import { RuntimeFailure } from '../runtimes/failures.ts';
import type { ProcessTracker } from '../runtimes/process/process-tracker.ts';
import { quote, SHELL } from '../runtimes/process/shell.ts';
import type { Block } from '../runtimes/show-block.ts';
import { prepareHome } from './agent-home.ts';
import { findBlocks } from './blocked.ts';
import { openChannel } from './channel.ts';
import { reserveFolders } from './checkout.ts';
import { filesystemConfig, networkConfig, withKernelSettingsReadOnly } from './config.ts';
import { sandboxVariables, upstreamProxyOf } from './environment.ts';
import { type FileAccess, findFileAccess } from './file-access.ts';
import { findInstallation, foldersIn, type SandboxFolders, sandboxFolder } from './folders.ts';
import { findRuntimeNeeds, type RuntimeNeeds } from './needs.ts';
import { type Forward, forwardsOf } from './network.ts';
import { buildScript, isLinuxRoot, SCRIPT_VARIABLE } from './script.ts';
import { explainStartError, inspectMachine } from './start-errors.ts';
import { Wrapper } from './wrapper.ts';

export interface SandboxDeps {
  agent: HostedAgent;
  home: Home;
  /** Where the agent's own files are kept, if not in `home`. */
  stateHome?: Home;
  processTracker: ProcessTracker;
  log: Logger;
  /** Decides on a connection to a host that the agent's settings do not list. */
  mayConnect(connection: Connection): Promise<boolean>;
  /** Serves a connection that is known to come from this agent. */
  serve(socket: Socket): void;
}

interface OpenSandbox {
  wrapper: Wrapper;
  proxy: URL;
  forwards: Forward[];
  variables: NodeJS.ProcessEnv;
  needs: RuntimeNeeds;
}

/** Where sandbox-runtime's proxy listens inside a sandbox on Linux. */
const LINUX_PROXY_PORT = 3128;

export class Sandbox implements Executor {
  readonly cwd: string;
  readonly userHome: string;
  readonly launcher: string;
  readonly #deps: SandboxDeps;
  readonly #folders: SandboxFolders;
  #opening: Promise<OpenSandbox> | undefined;
  /** As of the last command. */
  #access: FileAccess | undefined;

  constructor(deps: SandboxDeps) {
    const { agent, home, stateHome = home } = deps;
    this.#deps = deps;
    this.#folders = foldersIn(sandboxFolder(stateHome, agent.key.pubkey));
    // An agent with worktrees cannot see the owner's checkout.
    this.cwd = agent.worktree ? this.#folders.tmp : agent.cwd;
    this.userHome = this.#folders.home;
    this.launcher = join(this.#folders.bin, LAUNCHER);
  }

  async open(): Promise<void> {
    await this.#ensureOpen();
  }

  async prepare(command: string, options: CommandOptions): Promise<Launch> {
    return this.#prepareIn(await this.#ensureOpen(), command, options).catch(toStartFailure);
  }

  async close(): Promise<void> {
    const [opened] = await Promise.allSettled([this.#opening]);
    if (opened.status === 'fulfilled') await opened.value?.wrapper.end();
  }

  /** What a command's output shows to have been blocked. */
  findBlocks(output: string, cwd: string): Block[] {
    const access = this.#access;
    return access ? findBlocks(output, { access, cwd, wilcoHome: this.#deps.home.dir }) : [];
  }

  #ensureOpen(): Promise<OpenSandbox> {
    const forget = (): void => {
      this.#opening = undefined;
    };
    if (!this.#opening) {
      this.#opening = this.#start().catch(toStartFailure);
      this.#opening.then(
        ({ wrapper }) => (wrapper.lost.aborted ? forget() : wrapper.lost.addEventListener('abort', forget)),
        forget,
      );
    }
    return this.#opening;
  }

  async #start(): Promise<OpenSandbox> {
    const { agent, processTracker, log } = this.#deps;
    const needs = findRuntimeNeeds(this.#deps.home, agent, this.userHome);
    for (const warning of needs.warnings) log.warn(warning);
    const access = this.#findAccess(needs);
    const mayConnect = async (name: string, port = 0): Promise<boolean> => {
      const host = canonicalHost(name);
      return host !== undefined && !needs.refusedHosts.includes(host) && this.#deps.mayConnect({ host, port });
    };
    const wrapper = new Wrapper(
      { ...upstreamProxyOf(agent), PATH: access.trustedPath },
      { mayConnect },
      processTracker,
    );
    try {
      if (!agent.worktree) wrapper.lost.addEventListener('abort', reserveFolders(agent.cwd, log, needs.checkoutFiles));
      wrapper.lost.addEventListener('abort', await openChannel(wrapper.channelPath, this.#deps.serve, log));
      return await this.#setUp(wrapper, access, needs);
    } catch (error) {
      await wrapper.end();
      throw error;
    }
  }

  /** Ends by really running a command, because the library starts without complaint where no command could. */
  async #setUp(wrapper: Wrapper, access: FileAccess, needs: RuntimeNeeds): Promise<OpenSandbox> {
    const { agent } = this.#deps;
    const given = { ...access.toolchainVariables, ...needs.variables };
    const variables: NodeJS.ProcessEnv = {
      ...given,
      ...sandboxVariables(this.#folders, given),
      WILCO_AGENT: agent.name,
    };
    const address = `${randomHex(16)}.wilco.invalid`;
    const { allowedHosts: hosts, contents } = needs;
    const [{ port, token }, fillHome] = await Promise.all([
      wrapper.calls.initialize({
        network: networkConfig(hosts, { address, path: wrapper.channelPath }, agent.unixSockets),
        filesystem: filesystemConfig(access, wrapper.proxyFolder),
      }),
      prepareHome({
        agent,
        folders: this.#folders,
        PATH: variables.PATH ?? '',
        trustedPath: access.trustedPath,
        contents,
      }),
    ]);
    const proxy = new URL(`http://srt:${token}@127.0.0.1:${process.platform === 'linux' ? LINUX_PROXY_PORT : port}`);
    const channel = this.#writeLauncher({ proxy: proxy.href, address });
    const open = {
      wrapper,
      proxy,
      needs,
      forwards: forwardsOf(hosts),
      variables: { ...variables, [CHANNEL_VARIABLE]: channel },
    };
    const options = { cwd: '/', variables: { PATH: access.trustedPath } };
    await runLaunch(await this.#prepareIn({ ...open, forwards: [] }, fillHome, options), {});
    return open;
  }

  /** The script carries the channel's address, since a runtime may strip the variables of a shell or an MCP server. */
  #writeLauncher(route: SandboxRoute): string {
    const { agent, home } = this.#deps;
    const identity = { pubkey: agent.key.pubkey, name: agent.name, ownerKeys: readOwnerKeys(home, agent).known };
    const channel = JSON.stringify({ route, ...identity } satisfies SandboxChannel);
    const command = findInstallation().bin.map(quote).join(' ');
    writePrivate(this.launcher, `#!${SHELL}\n${CHANNEL_VARIABLE}=${quote(channel)} exec ${command} "$@"\n`, {
      flush: false,
    });
    chmodSync(this.launcher, 0o700);
    return channel;
  }

  /** Worked out for each command, because files come and go while the sandbox is open. */
  #findAccess(needs: RuntimeNeeds): FileAccess {
    const { agent, home, stateHome = home } = this.#deps;
    const { home: userHome, tmp, bin, homeFiles } = this.#folders;
    const { pubkey } = agent.key;
    const own = {
      readable: [bin, homeFiles, agentFilesFolder(stateHome, pubkey), contextFolder(stateHome, pubkey)],
      writable: [userHome, tmp, ...needs.writable],
    };
    for (const folder of [...own.readable, ...own.writable]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.#access = findFileAccess(home, agent, { ...own, optional: needs.readable });
    return this.#access;
  }

  /** Outside the sandbox, the process gets none of the agent's variables: HOME or LD_PRELOAD could run the agent's code. */
  async #prepareIn(open: OpenSandbox, command: string, options: CommandOptions): Promise<Launch> {
    const { wrapper, proxy, forwards } = open;
    const { cwd, variables, alsoReadable } = options;
    const usual = this.#findAccess(open.needs);
    const access = { ...usual, readable: [...usual.readable, ...(alsoReadable ?? [])] };
    const wrapped = await wrapper.calls.wrap(
      `eval "$${SCRIPT_VARIABLE}"`,
      filesystemConfig(access, wrapper.proxyFolder),
    );
    const line = isLinuxRoot() ? withKernelSettingsReadOnly(wrapped) : wrapped;
    const script = buildScript(command, {
      cwd,
      variables: { ...(!alsoReadable && open.variables), ...variables },
      access,
      forwards,
      proxy,
    });
    // Without SHLVL, bash takes a socket on its input for a remote login, and reads its startup files.
    const env = { PATH: access.trustedPath, SHLVL: '1', [SCRIPT_VARIABLE]: script };
    return { file: SHELL, args: ['-c', `exec ${line}`], cwd: wrapper.cwd, env, lost: wrapper.lost };
  }
}

function toStartFailure(error: unknown): never {
  const message = error instanceof WilcoError ? error.message : explainStartError(messageOf(error), inspectMachine());
  throw new RuntimeFailure('sandbox', message);
}
