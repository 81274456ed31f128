// After a person's key is replaced, a copy of their home still has its host's key. This replaces that too.
import { fetchAccount } from '../client/keys.ts';
import { Transport } from '../client/transport.ts';
import { Wilco } from '../client/wilco.ts';
import type { Home } from '../home/home.ts';
import { clearHostRefusal } from '../home/host-stops.ts';
import { homeIdentity } from '../home/identity.ts';
import { withHostKeyLock } from '../home/lock.ts';
import { ownerKeysIn, readPairing } from '../home/pairing.ts';
import { discardNextHostKey, promoteNextHostKey, settleHostKey } from '../host/link/next-key.ts';
import { isPaired } from '../host/link/pair.ts';
import { WilcoError } from '../protocol/errors.ts';
import { type HostKeyChange, signHostKeyChange } from '../protocol/host-key-change.ts';
import { Key } from '../protocol/keys.ts';
import { lockOutOldHost, type OldHost } from './backup/old-host.ts';

export interface ReplacedHostKey {
  /** Null if the home has no host, or one that is unpaired or is someone else's. */
  host: { name: string; pubkey: string } | null;
  /** The host that a restore into this home left on the old machine. Set only the first time. */
  oldHost: OldHost | null;
}

/** Null if the relay knows no paired host by that key. */
async function sendChange(owner: Wilco, change: HostKeyChange): Promise<ReplacedHostKey['host']> {
  try {
    return await owner.call('hosts.replaceKey', change);
  } catch (error) {
    if (error instanceof WilcoError && error.code === 'not_found') return null;
    throw error;
  }
}

/** A person can log in at a host that someone else paired. */
async function hasOwnHost(home: Home, person: Wilco): Promise<boolean> {
  const pairing = isPaired(home) && readPairing(home);
  if (!pairing) return false;
  const { keys } = await fetchAccount(person);
  return ownerKeysIn(pairing).known.some((key) => keys.all.includes(key));
}

async function replaceOwnHostKey(home: Home, owner: Wilco): Promise<ReplacedHostKey['host']> {
  const old = await settleHostKey(home);
  // The first key is kept, because a relay that is restored from an older backup may know no later one.
  const first = home.findKey('first-host') ?? old;
  home.saveKey('first-host', first);
  // Never the key that an interrupted call saved, because a copy of the home may have it too.
  const next = Key.generate();
  home.saveKey('next-host', next);
  for (const by of new Set([old, first])) {
    const host = await sendChange(owner, signHostKeyChange(home.workspace().pubkey, by, next));
    if (!host) continue;
    promoteNextHostKey(home, next);
    // If a thief had replaced the key first, the keeper is waiting for this.
    clearHostRefusal(home);
    return host;
  }
  discardNextHostKey(home);
  return null;
}

/** The home must have its person's current key. A running host keeps running. If this fails, it can be called again. */
export async function replaceHostKey(home: Home): Promise<ReplacedHostKey> {
  const owner = new Wilco(new Transport(homeIdentity(home)));
  return withHostKeyLock(home, async () => {
    const oldHost = await lockOutOldHost(home, owner);
    return { host: (await hasOwnHost(home, owner)) ? await replaceOwnHostKey(home, owner) : null, oldHost };
  });
}
