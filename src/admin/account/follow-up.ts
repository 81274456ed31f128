// All that follows once a home has its new key. Each step must be safe to repeat, even by two commands at once.
import { republishProfile } from '../../client/keys.ts';
import type { Home } from '../../home/home.ts';
import type { NextKey } from '../../home/next-key.ts';
import { hasAccessEnded, isUnknownKey } from '../../host/link/access.ts';
import { isRetryable, messageOf } from '../../protocol/errors.ts';
import type { RemainingAccess } from '../../protocol/operations/keys.ts';
import { confirmOwnerKey } from '../confirm-host.ts';
import { replaceHostKey } from '../replace-host-key.ts';
import { connectWith } from './home-key.ts';

export interface FollowUp {
  /** Null if the relay stopped answering after the change. */
  remainingAccess: RemainingAccess | null;
  warnings: string[];
  /** False if a step failed that may work later. */
  isFinished: boolean;
}

/** A host that has lost its access has nothing to confirm. */
const confirmIfPaired = (home: Home, pubkey: string): Promise<boolean> =>
  confirmOwnerKey(home, pubkey).catch((error: unknown) =>
    hasAccessEnded(error) || isUnknownKey(error) ? false : Promise.reject(error),
  );

/** Never throws. A step that fails becomes a warning, and the others still run. */
export async function followUp(home: Home, url: string, { type, key }: NextKey): Promise<FollowUp> {
  const warnings: string[] = [];
  let isFinished = true;
  const warnThat =
    (problem: string, fix: string) =>
    (error: unknown): null => {
      if (isRetryable(error)) isFinished = false;
      const next = isRetryable(error) ? 'The next `wilco` command tries again.' : fix;
      warnings.push(`Your new key works, but ${problem}: ${messageOf(error)} ${next}`);
      return null;
    };
  const rotateAgain = 'Fix that, and run `wilco key rotate`.';

  const replaced = await replaceHostKey(home).catch(warnThat("this host's key was not replaced", rotateAgain));
  if (replaced?.oldHost?.isLockedOut === false) {
    const { name } = replaced.oldHost;
    const fix = `If its machine is lost, run \`wilco hosts remove ${name}\`.`;
    warnings.push(`The host ${name} has connected since the restore. ${fix}`);
  }
  // The key was made on this machine, so nobody else has it.
  if (type === 'reset')
    await confirmIfPaired(home, key.pubkey).catch(warnThat('this host may not obey it', 'Run `wilco hosts confirm`.'));
  await republishProfile(url, key).catch(warnThat('Nostr clients may not show your name', rotateAgain));
  const remainingAccess = await connectWith({ url, key })
    .call('keys.remainingAccess', {})
    .catch(warnThat('what else has access cannot be listed', 'See Account, in the Settings of the web app.'));
  return { remainingAccess, warnings, isFinished };
}
