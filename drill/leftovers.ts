// Stops the hosts, and finds what is left of all that they and the killed hosts before them started.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../src/protocol/time.ts';
import { killAll } from '../test/support/processes.ts';
import { findProcessesWith } from './processes.ts';
import type { DrillHost } from './workspace.ts';

const SANDBOX_PROGRAMS = ['sandbox-wrapper', 'bwrap', 'socat'];
const EXIT_GRACE_MS = 2 * SECOND;
const MAX_COMMAND_LENGTH = 100;

/** Returns each process that is left, as its pid and command, and kills it. */
export async function stopHosts(hosts: DrillHost[]): Promise<string[]> {
  const find = (): ReturnType<typeof findProcessesWith> => findProcessesWith(hosts.map(({ pathEntry }) => pathEntry));
  const running = find().map(({ command }) => command);
  for (const program of SANDBOX_PROGRAMS) {
    const isFound = running.some((command) => command.includes(program));
    assert.ok(isFound, `The drill sees no ${program} while its agents run, so it could not see one that is left.`);
  }

  await Promise.all(hosts.map(({ service }) => service.stop()));
  const giveUpAt = Date.now() + EXIT_GRACE_MS;
  while (find().length > 0 && Date.now() < giveUpAt) await sleep(50);
  const left = find();
  killAll(left.map(({ pid }) => pid));
  return left.map(({ pid, command }) => `${pid} ${command.slice(0, MAX_COMMAND_LENGTH)}`);
}
