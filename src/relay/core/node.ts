import type { Logger } from 'pino';
import type { Refusal } from '../../protocol/errors.ts';
import type { NostrEvent } from '../../protocol/event.ts';
import type { Timers } from '../../protocol/time.ts';
import type { Addresses } from '../auth/addresses.ts';
import type { Authenticator } from '../auth/authenticator.ts';
import type { RateLimiter } from '../auth/rate-limiter.ts';
import type { Schnorr } from '../auth/schnorr.ts';
import type { ChangeFeed } from '../cluster/change-feed.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { Feed } from '../cluster/feed.ts';
import type { PresenceTable } from '../cluster/presence-table.ts';
import type { ActiveRequests } from './active-requests.ts';
import type { Disk } from './disk.ts';
import type { GatedStore } from './gated-store.ts';
import type { KindTable } from './handler.ts';
import type { ItemWriter } from './item-writer.ts';
import type { Loops } from './loops.ts';

/** The services that all parts of one running relay share. */
export interface RelayNode {
  /** The relay's public key, which also identifies the workspace. */
  pubkey: string;
  /** Lets a shell on this node's machine make reset links. It lasts only as long as this process. */
  localSecret: string;
  timers: Timers;
  log: Logger;
  store: GatedStore;
  kinds: KindTable;
  /** Forwards an ephemeral event that has no handler. */
  relayEphemeral(node: RelayNode, event: NostrEvent): Promise<void>;
  /** Called for each correctly signed event that is refused. */
  onRefused(node: RelayNode, event: NostrEvent, refusal: Refusal): Promise<void>;
  loops: Loops;
  items: ItemWriter;
  disk: Disk;
  feed: Feed;
  changes: ChangeFeed;
  cluster: Cluster;
  schnorr: Schnorr;
  auth: Authenticator;
  rates: RateLimiter;
  presences: PresenceTable;
  addresses: Addresses;

  /** Whether the database was restored from a backup. */
  isRestored: boolean;
  activeRequests: ActiveRequests;
  /** Set once the relay begins to shut down. */
  isClosing: boolean;
}
