// The host's end of an agent's wrapper process (`wrapper-main.ts`).
import { type ChildProcess, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type BirpcReturn, createBirpc } from 'birpc';
import { randomHex } from '../../protocol/keys.ts';
import { MARKER_VARIABLE } from '../runtimes/process/process-table.ts';
import type { ProcessTracker } from '../runtimes/process/process-tracker.ts';
import { findInstallation } from './folders.ts';
import type { HostCalls, WrapperCalls } from './wrapper-main.ts';

/** It only copies bytes between sockets, so it is tuned for memory. */
const NODE_FLAGS = ['--max-semi-space-size=1', '--v8-pool-size=1', '--no-opt'];

export class Wrapper {
  readonly calls: BirpcReturn<WrapperCalls, HostCalls>;
  /** An empty folder to start in, since the library protects and litters its working directory. */
  readonly cwd: string;
  /** Holds the proxy's socket, which the sandbox must see. */
  readonly proxyFolder: string;
  /** Where the host listens for this agent. The sandbox does not see it. */
  readonly channelPath: string;
  /** Resolves when the process and its children have gone. */
  readonly exited: Promise<void>;
  readonly #lost = new AbortController();
  readonly #child: ChildProcess;

  constructor(env: NodeJS.ProcessEnv, host: HostCalls, processTracker: ProcessTracker) {
    // Not TMPDIR or the home, which may be too long for a socket's path.
    const dir = realpathSync(mkdtempSync('/tmp/wilco-sandbox-'));
    [this.cwd, this.proxyFolder, this.channelPath] = [join(dir, 'empty'), join(dir, 'proxy'), join(dir, 'host.sock')];
    for (const folder of [this.cwd, this.proxyFolder]) mkdirSync(folder);

    const marker = randomHex(16);
    const child = spawn(process.execPath, [...NODE_FLAGS, findInstallation().wrapper, dir], {
      cwd: this.cwd,
      env: { ...env, HOME: this.cwd, TMPDIR: this.proxyFolder, [MARKER_VARIABLE]: marker },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      serialization: 'advanced',
      detached: true,
    });
    this.#child = child;
    this.calls = createBirpc<WrapperCalls, HostCalls>(host, {
      // A message that cannot be sent is reported by the exit.
      post: (data) => child.send(data, () => undefined),
      on: (receive) => child.on('message', receive),
      timeout: -1,
    });
    const family = child.pid === undefined ? undefined : processTracker.track(child.pid, marker);
    this.exited = this.#waitForExit().then(async () => {
      if (family) await processTracker.end(family);
      rmSync(dir, { recursive: true, force: true });
    });
  }

  /** Aborts as soon as the process exits. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  end(): Promise<void> {
    this.#child.kill('SIGKILL');
    return this.exited;
  }

  async #waitForExit(): Promise<void> {
    let stderr = '';
    this.#child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-1000);
    });
    const ending = await new Promise((resolve) =>
      this.#child.once('error', resolve).once('exit', (code, signal) => resolve(signal ?? code)),
    );
    this.calls.$close(new Error(`its wrapper process ended (${ending}) ${stderr}`.trim()));
    this.#lost.abort();
  }
}
