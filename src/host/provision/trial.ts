// Starts a runtime once, as a host would, so that an agent that cannot start is never added.
import { mkdtempSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { type AgentSpec, type HostedAgent, isSandboxed } from '../../home/agents.ts';
import { Home } from '../../home/home.ts';
import { maskCommandLine } from '../../home/masked-settings.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { Key } from '../../protocol/keys.ts';
import { AwakeClock, onAbort } from '../core/clock.ts';
import { AcpRuntime } from '../runtimes/acp/runtime.ts';
import type { RuntimeDeps } from '../runtimes/process/process.ts';
import { ProcessTracker } from '../runtimes/process/process-tracker.ts';
import type { RuntimeEvents } from '../runtimes/runtime.ts';
import { createExecutor } from '../sandbox/executor.ts';
import type { ProgressOptions } from './adapters.ts';
import { checkOffered } from './offered.ts';

type TrialDeps = Omit<RuntimeDeps, keyof RuntimeEvents | 'onChange'>;

/** A temporary home and key keep the trial away from a running host's records. The real home is hidden all the same. */
export async function withTrial<Result>(
  home: Home,
  spec: AgentSpec,
  work: (deps: TrialDeps) => Promise<Result>,
): Promise<Result> {
  const stateHome = new Home(mkdtempSync(join(tmpdir(), 'wilco-trial-')));
  const key = Key.generate();
  const agent: HostedAgent = { ...spec, key, authTag: ['auth', key.pubkey, '', ''] };
  const [clock, log] = [new AwakeClock(), pino({ enabled: false })];
  const common = { agent, processTracker: new ProcessTracker(stateHome, clock, log), clock, log };
  const refusals = { mayConnect: async () => false, serve: (socket: Socket) => socket.destroy() };
  const executor = createExecutor({ ...common, ...refusals, home, stateHome });
  try {
    await executor.open().catch((error: unknown) => Promise.reject(new WilcoError('user_error', messageOf(error))));
    return await work({ ...common, home: stateHome, executor });
  } finally {
    await executor.close();
    clock.close();
    rmSync(stateHome.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Rejects, with the cause and the fix, unless a command can run in the agent's sandbox. */
export const testSandbox = (home: Home, spec: AgentSpec): Promise<void> => withTrial(home, spec, async () => undefined);

function explainFailedStart(spec: AgentSpec, error: unknown): WilcoError {
  const hidden = ' In the sandbox it sees little of your home: open what it needs with --readable DIR.';
  const fix = `It must speak ACP on standard input and output. To see what is wrong, run it yourself in ${spec.cwd}.`;
  const cause = `\`${maskCommandLine(spec.runtime.command)}\` failed a test run: ${messageOf(error)}`;
  return new WilcoError('user_error', `${cause}\n${fix}${isSandboxed(spec) ? hidden : ''}`);
}

/** Starts an ACP server, completes its handshake, checks that it offers the agent's settings, and stops it. */
export function testAcpRuntime(home: Home, spec: AgentSpec, progress: ProgressOptions): Promise<void> {
  const { signal = new AbortController().signal } = progress;
  return withTrial(home, spec, async (deps) => {
    const runtime = new AcpRuntime({
      ...deps,
      onChange: () => undefined,
      onDeath: () => undefined,
      onBackgroundWork: () => undefined,
      onFollowUp: (followUp) => followUp.dispose(),
    });
    const removeListener = onAbort(signal, () => void runtime.end());
    try {
      await runtime.start(signal).catch((error: unknown) => Promise.reject(explainFailedStart(spec, error)));
      await checkOffered(spec, await runtime.sessions(), deps.clock, progress);
    } catch (error) {
      throw signal.aborted
        ? new WilcoError('user_error', 'The test run was interrupted, so nothing is changed.')
        : error;
    } finally {
      removeListener();
      await runtime.end();
    }
  });
}
