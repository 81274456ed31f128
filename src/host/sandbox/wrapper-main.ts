// The process that holds one agent's sandbox-runtime, which allows one configuration for each process. It runs the
// proxy, and builds the command line of each sandboxed process. It ends with the host.
import { rmSync } from 'node:fs';
import { SandboxManager, type SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import { createBirpc } from 'birpc';
import { findSocatWithoutDelay, sendWithoutDelay } from './no-delay.ts';

export interface WrapperCalls {
  initialize(config: SandboxRuntimeConfig): Promise<{ port: number | undefined; token: string | undefined }>;
  wrap(command: string, filesystem: SandboxRuntimeConfig['filesystem']): Promise<string>;
}

export interface HostCalls {
  mayConnect(host: string, port: number | undefined): Promise<boolean>;
}

/** The library gives its helper programs a second or less to start, which a busy machine can exceed. */
const TRIES = 4;

async function withRetries<Result>(work: () => Promise<Result>, triesLeft = TRIES): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (triesLeft === 1) throw error;
    return withRetries(work, triesLeft - 1);
  }
}

const calls: WrapperCalls = {
  async initialize(given) {
    const config = { ...given, socatPath: findSocatWithoutDelay() };
    await withRetries(async () => {
      await SandboxManager.reset();
      await SandboxManager.initialize(config, ({ host: name, port }) => host.mayConnect(name, port));
    });
    return { port: SandboxManager.getProxyPort(), token: SandboxManager.getProxyAuthToken() };
  },
  wrap: (command, filesystem) => withRetries(() => SandboxManager.wrapWithSandbox(command, 'bash', { filesystem })),
};

const host = createBirpc<HostCalls, WrapperCalls>(calls, {
  post: (data) => process.connected && process.send?.(data),
  on: (receive) => process.on('message', receive),
  timeout: -1,
});

/** The host names a temporary folder, which must not outlive it even if it is killed. */
function exit(): void {
  rmSync(process.argv[2] as string, { recursive: true, force: true });
  // The wrapper leads its process group, so this also ends the proxy's bridges.
  process.kill(-process.pid, 'SIGKILL');
}

sendWithoutDelay();
process.on('disconnect', exit).on('SIGTERM', exit);
