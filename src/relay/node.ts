import type { Logger } from 'pino';
import type { Timers } from '../protocol/time.ts';
import type { Store } from '../store/store.ts';
import type { Addresses } from './addresses.ts';
import type { Authenticator } from './auth.ts';
import type { Cluster } from './cluster.ts';
import type { Disk } from './disk.ts';
import type { Feed } from './feed.ts';
import type { Presences } from './presences.ts';
import type { Rates } from './rates.ts';
import type { Schnorr } from './schnorr.ts';

/** What the parts of one running relay share. */
export interface RelayNode {
  /** The relay's public key, and so the workspace's. */
  pubkey: string;
  secretFor: (purpose: string) => string;
  timers: Timers;
  log: Logger;
  store: Store;
  disk: Disk;
  feed: Feed;
  cluster: Cluster;
  schnorr: Schnorr;
  auth: Authenticator;
  rates: Rates;
  presences: Presences;
  addresses: Addresses;
  /** Set once it shuts down, after which requests that are under way are bound to fail. */
  isClosing: boolean;
}
