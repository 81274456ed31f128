// Starts a runtime once, as a host would, so that an agent that cannot start is never added.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import type { AgentSpec } from '../../home/agents.ts';
import { Home } from '../../home/home.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { Key } from '../../protocol/keys.ts';
import { AwakeClock } from '../core/clock.ts';
import { AcpRuntime } from '../runtimes/acp/runtime.ts';
import { ProcessTracker } from '../runtimes/process/process-tracker.ts';

/** Starts an ACP server, completes its handshake, and stops it. */
export async function testAcpRuntime(spec: AgentSpec, signal = new AbortController().signal): Promise<void> {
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
    onFollowUp: (followUp) => followUp.dispose(),
  });
  try {
    await runtime.start(signal);
  } catch (error) {
    const fix = `It must speak ACP on standard input and output. To see what is wrong, run it yourself in ${spec.cwd}.`;
    throw new WilcoError('user_error', `\`${spec.runtime.command}\` failed a test run: ${messageOf(error)}\n${fix}`);
  } finally {
    await runtime.end();
    clock.close();
    rmSync(home.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
