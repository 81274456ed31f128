// Whom this home's host belongs to: the key that it obeys, and the signed changes that led to that key.
import { z } from 'zod';
import { hex64 } from '../protocol/event.ts';
import { keyHistorySchema } from '../protocol/key-history.ts';
import { attesterOf, type HostedAgent } from './agents.ts';
import { cachingJsonReader, writeJson } from './files.ts';
import type { Home } from './home.ts';

const pairingSchema = z.object({
  workspace: hex64,
  /** The key that the host obeys. */
  owner: hex64,
  /** The keys that it obeyed before, and those that signed changes connect to them. Oldest first. */
  earlierKeys: z.array(hex64).optional(),
  /** Verified, and ends at `owner`. The host follows only a history that extends it. */
  history: keyHistorySchema.optional(),
  /** The account's keys according to the relay, oldest first. Being listed here gives a key no trust. */
  relayKeys: z.array(hex64).optional(),
  /** The last key that came by a recovery or a confirmation, and so may be unable to open older memory. */
  reencryptFor: hex64.optional(),
});
export type Pairing = z.infer<typeof pairingSchema>;

/** The keys of a host's owner. */
export interface OwnerKeys {
  /** Only this key may give commands. */
  current: string;
  /** What these keys signed counts as the owner's. Oldest first, so it ends with `current`. */
  trusted: string[];
  /** Also the keys that are not trusted. Only for recognising the owner in what the relay returns. */
  known: string[];
}

export const pairingPath = (home: Home): string => home.path('pairing.json');

const readPairingFile = cachingJsonReader(pairingSchema);

export const readPairing = (home: Home): Pairing | undefined => readPairingFile(pairingPath(home));

export const savePairing = (home: Home, pairing: Pairing): void => writeJson(pairingPath(home), pairing);

export function ownerKeysIn({ owner, earlierKeys = [], relayKeys = [] }: Omit<Pairing, 'workspace'>): OwnerKeys {
  const trusted = [...earlierKeys, owner];
  return { current: owner, trusted, known: [...new Set([...trusted, ...relayKeys])] };
}

/** The account's current key according to the relay, if the host does not obey it. */
export function unconfirmedKeyIn({ owner, relayKeys = [] }: Pairing): string | undefined {
  const current = relayKeys.at(-1);
  return current === owner ? undefined : current;
}

/** A runtime can be tried out in a home that is not paired yet. Its owner is then whoever attested it. */
export const readOwnerKeys = (home: Home, agent: Pick<HostedAgent, 'authTag'>): OwnerKeys =>
  ownerKeysIn(readPairing(home) ?? { owner: attesterOf(agent) });
