import { spawn } from 'node:child_process';
import type { Home } from '../../home/home.ts';
import { logPath } from '../logs.ts';
import { type ReadyInfo, toFlags, waitUntilReady } from './ipc.ts';
import type { UpOptions } from './keeper.ts';

/** Starts a keeper that outlives this process and its terminal, and waits until it is ready. */
export async function startDetachedKeeper(
  home: Home,
  [node, script]: [string, string],
  options: UpOptions,
): Promise<ReadyInfo> {
  const keeper = spawn(node, [script, 'keeper', ...toFlags(options)], {
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    detached: true,
  });
  const ready = await waitUntilReady(keeper, 'keeper', logPath(home, 'keeper'));
  keeper.disconnect();
  keeper.unref();
  return ready;
}
