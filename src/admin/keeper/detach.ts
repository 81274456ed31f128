import { spawn } from 'node:child_process';
import type { Home } from '../../home/home.ts';
import { logPath } from '../logs.ts';
import { type Ready, toFlags, untilReady } from './ipc.ts';
import type { UpOptions } from './keeper.ts';

/** Starts a keeper that outlives this process and its terminal, and waits until it is ready. */
export async function detach(home: Home, [node, script]: [string, string], options: UpOptions): Promise<Ready> {
  const keeper = spawn(node, [script, 'keeper', ...toFlags(options)], {
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    detached: true,
  });
  const ready = await untilReady(keeper, 'keeper', logPath(home, 'keeper'));
  keeper.disconnect();
  keeper.unref();
  return ready;
}
