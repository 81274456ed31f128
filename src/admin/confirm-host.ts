// `wilco hosts confirm`: a person at the host's machine vouches for a key that no signed change leads to.
import type { Home } from '../home/home.ts';
import { type Pairing, readPairing, savePairing } from '../home/pairing.ts';
import { isPaired } from '../host/link/pair.ts';
import { RelayLink } from '../host/link/relay-link.ts';
import { canFollow, confirmHistory, isGenuine } from '../host/trust/owner-history.ts';
import { WilcoError } from '../protocol/errors.ts';
import type { HostOutput } from '../protocol/host-operations.ts';
import { keysAfter } from '../protocol/key-history.ts';

/** The account of a host's owner, according to the relay. */
export interface OwnerAccount extends Omit<HostOutput<'owner'>, 'history'> {
  /** The current key. */
  pubkey: string;
  /** Whether the host obeys that key, or will by signed changes alone. */
  isTrusted: boolean;
}

const findPairing = (home: Home): Pairing | undefined => (isPaired(home) ? readPairing(home) : undefined);

async function fetchOwner(home: Home, { workspace }: Pairing): Promise<HostOutput<'owner'>> {
  const owner = await new RelayLink(home).call('owner', () => ({}));
  if (isGenuine(workspace, owner.history)) return owner;
  throw new WilcoError('auth_error', 'The relay sent a key history that is not genuine. Tell whoever runs the relay.');
}

/** Undefined if the home has no paired host. */
export async function fetchOwnerAccount(home: Home): Promise<OwnerAccount | undefined> {
  const pairing = findPairing(home);
  if (!pairing) return undefined;
  const { name, history, resets } = await fetchOwner(home, pairing);
  const { all, current } = keysAfter(history);
  const newer = all.slice(all.indexOf(pairing.owner) + 1);
  return {
    name,
    pubkey: current,
    isTrusted: canFollow(pairing, history),
    resets: resets.filter(({ key }) => newer.includes(key)),
  };
}

/**
 * Makes this home's host obey `pubkey`, whether or not the host is running. Returns false, and changes nothing, if the
 * home has no paired host, or if that is not the current key of the host's owner. Safe to repeat.
 */
export async function confirmOwnerKey(home: Home, pubkey: string): Promise<boolean> {
  const pairing = findPairing(home);
  const history = pairing && (await fetchOwner(home, pairing)).history;
  if (!history || keysAfter(history).current !== pubkey) return false;
  // A running host may have followed a change meanwhile.
  savePairing(home, confirmHistory(readPairing(home) ?? pairing, history));
  await new RelayLink(home).call('confirmKey', () => ({ ownerKey: pubkey }));
  return true;
}
