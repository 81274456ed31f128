// Starts a runtime once, as a host would, so that an agent that cannot start is never added.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import type { AgentSpec } from '../../home/agents.ts';
import { Home } from '../../home/home.ts';
import { maskCommandLine } from '../../home/masked-settings.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { Key } from '../../protocol/keys.ts';
import { AwakeClock, onAbort } from '../core/clock.ts';
import { AcpRuntime } from '../runtimes/acp/runtime.ts';
import { ProcessTracker } from '../runtimes/process/process-tracker.ts';
import type { ProgressOptions } from './adapters.ts';
import { checkOffered } from './offered.ts';

/** Starts an ACP server, completes its handshake, checks that it offers the agent's settings, and stops it. */
export async function testAcpRuntime(spec: AgentSpec, progress: ProgressOptions): Promise<void> {
  const { signal = new AbortController().signal } = progress;
  // A temporary home and key keep the trial away from a running host's records.
  const home = new Home(mkdtempSync(join(tmpdir(), 'wilco-trial-')));
  const key = Key.generate();
  const [clock, log] = [new AwakeClock(), pino({ enabled: false })];
  const runtime = new AcpRuntime({
    agent: { ...spec, key, authTag: ['auth', key.pubkey, '', ''] },
    home,
    processTracker: new ProcessTracker(home, clock, log),
    clock,
    log,
    onChange: () => undefined,
    onDeath: () => undefined,
    onBackgroundWork: () => undefined,
    onFollowUp: (followUp) => followUp.dispose(),
  });
  const removeListener = onAbort(signal, () => void runtime.end());
  try {
    await runtime.start(signal).catch((error: unknown) => {
      const fix = `It must speak ACP on standard input and output. To see what is wrong, run it yourself in ${spec.cwd}.`;
      throw new WilcoError(
        'user_error',
        `\`${maskCommandLine(spec.runtime.command)}\` failed a test run: ${messageOf(error)}\n${fix}`,
      );
    });
    await checkOffered(spec, await runtime.sessions(), clock, progress);
  } finally {
    removeListener();
    await runtime.end();
    clock.close();
    rmSync(home.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
