// Sends each client what has changed for its member, and lets one that reconnects catch up.
import { setTimeout as sleep } from 'node:timers/promises';
import { checkKey } from '../../policy/keys.ts';
import { mayReadChannel } from '../../policy/read.ts';
import { MINUTE } from '../../protocol/time.ts';
import type { UpdatesRequest } from '../../protocol/update-schemas.ts';
import { asRefusal } from '../core/errors.ts';
import type { RelayNode } from '../core/node.ts';
import { Refresher } from './refresher.ts';
import { Viewer } from './viewer.ts';

export interface UpdatesClient {
  account: string;
  /** The key that it signed in with. */
  key: string;
  send(update: Buffer): void;
  onCaughtUp(): void;
  onFailure(reason: string): void;
}

/** The commits of one quick answer share an update, and do not wait for the work on it. */
const DELAY_MS = 25;
/** The least time between two rounds. After a longer round, the pause is as long as that was. */
const PAUSE_MS = 75;
/**
 * Most of an update's cost comes after its round, when the clients fetch what it names. The pause grows with the
 * members and not with their clients, so that one member's tabs cannot delay the others' updates.
 */
const PAUSE_PER_MEMBER_MS = 2;
const MAX_PAUSE_MS = 1000;
/** For what changes with no commit: presence, and the loss of another node's changes. */
const POLL_MS = 250;
/** How long a member's updates are still collected after their last client has gone. */
const KEEP_MS = 2 * MINUTE;

/** It runs no timer and collects no changes while it has no viewers. */
export class LiveUpdates {
  readonly #node: RelayNode;
  readonly #viewers = new Map<string, Viewer>();
  readonly #clients = new Set<UpdatesClient>();
  /** The clients that wait for their first update. */
  readonly #joining = new Map<UpdatesClient, UpdatesRequest>();
  readonly #lastSeenAt = new WeakMap<Viewer, number>();
  #active: { refresher: Refresher; poll: NodeJS.Timeout } | undefined;
  #running: Promise<void> | undefined;
  #isDue = false;
  #wait = new AbortController();
  #needsCheckedAt = performance.now();

  constructor(node: RelayNode) {
    this.#node = node;
  }

  /** Throws if the client may not read the workspace. */
  add(client: UpdatesClient, request: UpdatesRequest): void {
    this.#node.store.query(client.account, { type: 'readMembers' });
    this.#joining.set(client, request);
    this.#wait.abort();
    this.#schedule();
  }

  delete(client: UpdatesClient): void {
    this.#clients.delete(client);
    this.#joining.delete(client);
  }

  async close(): Promise<void> {
    this.#wait.abort();
    await this.#running;
    this.#stop();
  }

  #start(): Refresher {
    const { changes, store } = this.#node;
    changes.start(store.head.version, () => this.#schedule());
    const poll = setInterval(() => this.#poll(), POLL_MS);
    this.#active = { refresher: new Refresher(this.#node, this.#viewers), poll };
    return this.#active.refresher;
  }

  #stop(): void {
    clearInterval(this.#active?.poll);
    this.#active = undefined;
    this.#node.changes.stop();
    this.#viewers.clear();
  }

  #schedule(): void {
    this.#isDue = true;
    if (!this.#node.isClosing) this.#running ??= this.#run();
  }

  async #run(): Promise<void> {
    await this.#pause(DELAY_MS);
    while (this.#isDue && !this.#node.isClosing) {
      this.#isDue = false;
      const began = performance.now();
      await this.#round().catch((error) => this.#fail(error));
      const pauseMs = Math.max(PAUSE_MS, performance.now() - began, PAUSE_PER_MEMBER_MS * this.#viewers.size);
      await this.#pause(Math.min(pauseMs, MAX_PAUSE_MS));
    }
    this.#running = undefined;
  }

  /** A client that is opening does not wait. */
  async #pause(ms: number): Promise<void> {
    if (this.#joining.size > 0 || this.#node.isClosing) return;
    this.#wait = new AbortController();
    await Promise.allSettled([sleep(ms, undefined, { signal: this.#wait.signal })]);
  }

  async #round(): Promise<void> {
    const refresher = this.#active?.refresher ?? this.#start();
    // Only these get their state now, so that it includes all that was committed before they asked.
    const joining = [...this.#joining];
    for (const [{ account }, { channels }] of joining) this.#prepareViewer(account, channels);
    await refresher.refresh(this.#node.changes.take());

    const updates = new Map([...this.#viewers].map(([account, viewer]) => [account, viewer.takeUpdate()]));
    for (const client of this.#clients) {
      const update = updates.get(client.account);
      if (update && this.#mayStillRead(client)) client.send(update);
    }
    for (const [client, request] of joining) this.#catchUp(client, request);
    this.#dropViewers();
  }

  #prepareViewer(account: string, channels: string[]): void {
    const viewer = this.#viewers.get(account) ?? new Viewer(account);
    this.#viewers.set(account, viewer);
    // The client may have loaded the channel a moment before it was followed.
    for (const channel of channels)
      if (mayReadChannel(this.#node.store.directory, account, channel) && viewer.name(channel))
        viewer.announce('posts', channel);
  }

  #catchUp(client: UpdatesClient, request: UpdatesRequest): void {
    if (this.#joining.get(client) !== request) return;
    this.#joining.delete(client);
    if (!this.#mayStillRead(client)) return;
    this.#clients.add(client);
    for (const update of this.#viewers.get(client.account)?.updatesFor(request) ?? []) client.send(update);
    client.onCaughtUp();
  }

  /** The socket of one that may not is about to be closed. */
  #mayStillRead({ account, key }: UpdatesClient): boolean {
    const { directory } = this.#node.store;
    return directory.member(account) !== undefined && !checkKey(directory, key);
  }

  #dropViewers(): void {
    const now = performance.now();
    const connected = new Set([...this.#clients].map(({ account }) => account));
    for (const [account, viewer] of this.#viewers) {
      if (connected.has(account) || !this.#lastSeenAt.has(viewer)) this.#lastSeenAt.set(viewer, now);
      const isExpired = now - (this.#lastSeenAt.get(viewer) ?? now) > KEEP_MS;
      if (isExpired || !this.#node.store.directory.member(account)) this.#viewers.delete(account);
    }
    if (this.#viewers.size === 0) this.#stop();
  }

  #poll(): void {
    const { changes, store } = this.#node;
    changes.checkForLoss(store.head.version);
    if (this.#active?.refresher.presence.isOutdated) this.#schedule();
    if (performance.now() - this.#needsCheckedAt < MINUTE) return;
    this.#needsCheckedAt = performance.now();
    // A declined ask leaves the list as time passes, and needs that could not be loaded are tried again.
    for (const { needs, stale } of this.#viewers.values()) stale.needs ||= !needs || needs.declined.length > 0;
    this.#schedule();
  }

  /** The changes of this round are lost, so every client starts again. */
  #fail(error: unknown): void {
    const { wire } = asRefusal(this.#node, error);
    for (const client of [...this.#clients, ...this.#joining.keys()]) {
      this.delete(client);
      client.onFailure(wire);
    }
    this.#stop();
  }
}
