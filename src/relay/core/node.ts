import type { Logger } from 'pino';
import type { Timers } from '../../protocol/time.ts';
import type { Store } from '../../store/store.ts';
import type { Addresses } from '../auth/addresses.ts';
import type { Authenticator } from '../auth/authenticator.ts';
import type { Rates } from '../auth/rates.ts';
import type { Schnorr } from '../auth/schnorr.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { Feed } from '../cluster/feed.ts';
import type { PresenceTable } from '../cluster/presence-table.ts';
import type { Metrics } from '../health/metrics.ts';
import type { ActiveRequests } from './active-requests.ts';
import type { Disk } from './disk.ts';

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
  presences: PresenceTable;
  addresses: Addresses;
  /** Both are there, or neither. */
  metrics?: Metrics;
  metricsToken?: string;
  activeRequests: ActiveRequests;
  /** Set once it begins to shut down. */
  isClosing: boolean;
}
