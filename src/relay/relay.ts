// Starts and stops a relay, and wires its parts together.
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Logger } from 'pino';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import { type Key, randomHex } from '../protocol/keys.ts';
import { SECOND, type Timers } from '../protocol/time.ts';
import { Store } from '../store/store.ts';
import { Addresses } from './auth/addresses.ts';
import { Authenticator } from './auth/authenticator.ts';
import { RateLimiter } from './auth/rate-limiter.ts';
import { loadRestoredLogSecret } from './auth/restored-log.ts';
import { Schnorr } from './auth/schnorr.ts';
import { holdRestoredWork } from './background/after-restore.ts';
import { Sweeper } from './background/sweeper.ts';
import { ChangeFeed } from './cluster/change-feed.ts';
import { Cluster } from './cluster/cluster.ts';
import { Feed } from './cluster/feed.ts';
import { PresenceTable } from './cluster/presence-table.ts';
import { ActiveRequests } from './core/active-requests.ts';
import { Disk } from './core/disk.ts';
import { GatedStore } from './core/gated-store.ts';
import { ItemWriter } from './core/item-writer.ts';
import { Loops } from './core/loops.ts';
import type { RelayNode } from './core/node.ts';
import { reportRefusedAnswer } from './features/deliveries/refused-answers.ts';
import { endOrphanedHuddles } from './features/huddles/orphaned.ts';
import { createWorkspace } from './features/members/roster.ts';
import { relayEphemeral } from './features/presence/kinds.ts';
import type { Metrics } from './health/metrics.ts';
import type { MetricsEndpoint } from './health/routes.ts';
import { kinds } from './kinds.ts';
import { ledgerListeners } from './ledger-listeners.ts';
import { httpApp } from './routes.ts';
import { OutsideAgents } from './socket/outside-agents.ts';
import { SocketServer } from './socket/server.ts';

export interface RelayOptions {
  key: Key;
  /** Who owns the workspace, if the database is empty. */
  owner: { pubkey: string; name: string };
  database: string;
  /** New work is refused while the database's disk has fewer bytes free than this. */
  reserve?: number;
  port: number;
  listen: string;
  /** The address in links, if it is not the one that the relay listens on. */
  url: string | null;
  /** Other sites whose pages may use the relay. */
  origins?: string[];
  timers: Timers;
  rate: number;
  /** The token that a request for /metrics must send. Without one, nothing is measured. */
  metricsToken?: string;

  log: Logger;
}

export interface Relay {
  url: string;
  localUrl: string;
  localSecret: string;
  port: number;
  /** Stops accepting connections, gives running requests `graceMs` to finish, and notifies each socket. */
  close(graceMs?: number): Promise<void>;
}

/** How long a client has to acknowledge that its socket is closing. */
const SOCKET_CLOSE_TIMEOUT_MS = SECOND;
/** A loop has stalled after two leases without progress, but a busy writer alone can make it wait a few seconds. */
const MIN_STALL_MS = 5 * SECOND;

/** Until the store is open, every request gets a 503. */
async function listenOn({ port, listen }: RelayOptions): Promise<Server> {
  const server = createServer({ keepAliveTimeout: 65_000 }, (_, response) => response.writeHead(503).end());
  try {
    await once(server.listen(port, listen), 'listening');
    return server;
  } catch (error) {
    const inUse = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    if (inUse)
      throw new WilcoError(
        'conflict',
        `Port ${port} is in use. Pick another with --port ${port + 1}, or any free one with --port 0.`,
      );
    throw new WilcoError(
      'user_error',
      `Cannot listen on ${listen}, port ${port}: ${messageOf(error)}. Try --listen 127.0.0.1 --port 0.`,
    );
  }
}

async function openNode(
  options: RelayOptions,
  schnorr: Schnorr,
  addresses: Addresses,
  metrics?: Metrics,
): Promise<RelayNode> {
  const { key, database, timers, log } = options;
  const feed = new Feed(
    (after, upTo) => store.log.range(after, upTo),
    (placed) => cluster.broadcastEphemeral(placed),
    log,
  );
  const changes = new ChangeFeed({
    hasOtherNodes: () => cluster.hasOtherNodes,
    broadcast: (shared) => cluster.broadcastChanges(shared),
    onError: (error) => log.error({ err: error }, 'could not tell what a commit has changed'),
  });
  const store: Store = await Store.open({
    database,
    workspace: key.pubkey,
    sign: (ids) => schnorr.sign(ids),
    onCommit(committed): void {
      if (committed.took !== undefined) metrics?.recordCommit(committed.took);
      if (committed.jump) log.info(committed.jump, 'the clock has jumped, and the deadlines were moved with it');
      feed.handleCommit(committed);
      if (committed.written) changes.handleCommit(committed.written.version, committed.written.data);
    },
    onError: (error) => log.error({ err: error }, 'lost a connection to the database'),
  });
  feed.head = store.head.seq;
  const [rates, presences] = [new RateLimiter(options.rate), new PresenceTable()];
  const cluster: Cluster = new Cluster({ store, feed, changes, rates, presences, timers, log });
  const restoredLogSecret = await loadRestoredLogSecret(store).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
  const auth = new Authenticator(key, store, restoredLogSecret, schnorr, addresses);
  const shared = { pubkey: key.pubkey, timers, kinds };
  const gatedStore = new GatedStore(store, {
    ...shared,
    secretFor: (purpose) => createHmac('sha256', key.exportBytes()).update(purpose).digest('hex'),
    ledgerListeners,
    onDeliveriesChanged: (changes) => metrics?.recordChanges(changes),
  });
  return {
    ...shared,
    localSecret: randomHex(32),
    log,
    store: gatedStore,
    loops: new Loops(log, Math.max(2 * timers.lease, MIN_STALL_MS)),
    items: new ItemWriter(gatedStore, log),
    relayEphemeral,
    onRefused: reportRefusedAnswer,
    disk: new Disk(store, options),
    feed,
    changes,
    cluster,
    schnorr,
    auth,
    addresses,
    rates,
    presences,

    isRestored: restoredLogSecret !== null,
    activeRequests: new ActiveRequests(),
    isClosing: false,
  };
}

/** The relay works without this, and tries again at its next start. */
const makeDatabaseShrinkable = ({ store, log }: RelayNode): Promise<void> =>
  store
    .queryAsRelay()
    .space.makeShrinkable(() => log.info('rewriting the database, once, so that retention can shrink it'))
    .catch((err) => log.warn({ err }, 'could not rewrite the database so that retention can shrink it'));

function createRequestListener(node: RelayNode, metrics: MetricsEndpoint | undefined): RequestListener {
  const handle = getRequestListener(httpApp(node, metrics).fetch, { overrideGlobalObjects: false });
  return (request, response) => {
    response.once('close', node.activeRequests.begin());
    // Otherwise a busy connection could keep the relay from ever finishing its shutdown.
    if (node.isClosing) response.setHeader('connection', 'close');
    void handle(request, response);
  };
}

/** Starts a relay. The port is bound first, so that a start that fails on a busy port leaves no database behind. */
export async function startRelay(options: RelayOptions): Promise<Relay> {
  const { metricsToken: token } = options;
  const metrics = token ? new (await import('./health/metrics.ts')).Metrics() : undefined;
  const server = await listenOn(options);
  const { port } = server.address() as AddressInfo;
  const schnorr = new Schnorr(options.key, options.log);
  let node: RelayNode | undefined;
  const release = async (): Promise<void> => {
    if (node) node.isClosing = true;
    server.close();
    await node?.store.close();
    server.closeAllConnections();
    await schnorr.close();
  };
  try {
    node = await openNode(options, schnorr, new Addresses({ ...options, port }), metrics);
    await makeDatabaseShrinkable(node);
    const general = crypto.randomUUID();
    const { log_id } = node.store.head;
    await node.store.writeAsRelay((tx) => holdRestoredWork(tx, log_id));
    await node.store.writeAsRelay((tx) => createWorkspace(tx, options.owner, general));
    await endOrphanedHuddles(node, node.store.directory, await node.cluster.heartbeat());
  } catch (error) {
    await release();
    throw error;
  }

  const outsideAgents = new OutsideAgents(node);
  const sockets = new SocketServer(node, outsideAgents);
  const sweeper = new Sweeper(node, outsideAgents);
  const endpoint = metrics && token ? { metrics, token, connections: () => sockets.size } : undefined;
  server.removeAllListeners('request').on('request', createRequestListener(node, endpoint));
  server.on('upgrade', (request, stream, head) => sockets.upgrade(request, stream, head));
  return {
    url: node.addresses.url,
    localUrl: node.addresses.localUrl,
    localSecret: node.localSecret,
    port,
    async close(graceMs = 0): Promise<void> {
      node.isClosing = true;
      server.close();
      outsideAgents.close();
      // The sweeper stops first: heartbeats can no longer arrive, and that must not count against the hosts.
      await Promise.all([sweeper.stop(), node.activeRequests.finished(graceMs)]);
      await sockets.close(Math.min(graceMs, SOCKET_CLOSE_TIMEOUT_MS));
      await release();
    },
  };
}
