// Keeps the keeper from restarting, over and over, a host that has lost its access.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Home } from '../../home/home.ts';
import { readHostRefusal } from '../../home/host-stops.ts';
import { checkHostAccess } from '../../host/link/access.ts';
import { SECOND } from '../../protocol/time.ts';

const POLL_MS = SECOND / 4;

/**
 * Undefined unless the host has lost its access. Otherwise resolves once the home is paired again, or the relay accepts
 * the old key again, as it may after a backup is restored. The relay is asked once in `askEveryMs`.
 */
export function waitForHostAccess(
  home: Home,
  askEveryMs: number,
  log: (line: string) => void,
): Promise<void> | undefined {
  const refusal = readHostRefusal(home);
  if (!refusal) return undefined;
  log(`No host is running. ${refusal.message}`);
  return pollForAccess(home, Math.ceil(askEveryMs / POLL_MS));
}

async function pollForAccess(home: Home, pollsPerAsk: number): Promise<void> {
  const isAccepted = (): Promise<boolean> =>
    checkHostAccess(home).then(
      () => true,
      () => false,
    );
  for (let polls = 1; readHostRefusal(home); polls++) {
    await sleep(POLL_MS);
    if (polls % pollsPerAsk === 0 && (await isAccepted())) return;
  }
}
