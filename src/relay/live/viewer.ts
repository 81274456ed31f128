// One member's live state on this node, which all of their clients share.

import { isDeepStrictEqual } from 'node:util';
import { isListedFor, mayReadChannel } from '../../policy/read.ts';
import type { Directory } from '../../protocol/directory.ts';
import { randomHex } from '../../protocol/keys.ts';
import { limits } from '../../protocol/limits.ts';
import type { Cursor, Topic, Update, UpdatesRequest } from '../../protocol/update-schemas.ts';
import type { LiveState } from '../../protocol/updates.ts';
import type { FollowedThreads } from '../features/messages/unread-counts.ts';
import { SentList } from './sent-list.ts';

/** The newest updates are kept up to this size, for clients that reconnect. */
const MAX_HISTORY_BYTES = 256 * 1024;
/** With more ids than this in one update, it says that everything has changed. */
const MAX_CHANGED_IDS = 1000;
const ID = /[0-9a-f]{64}|[0-9a-f-]{36}/g;

/** What must be computed again. */
export class Stale {
  isEverything = false;
  readonly channels = new Set<string>();
  /** By channel: all of its unread state, or only its count of posts. */
  readonly unread = new Set<string>();
  readonly counts = new Set<string>();
  followedThreads = false;
  needs = false;
}

export class Viewer {
  readonly account: string;
  readonly members = new SentList('members');
  readonly agents = new SentList('agents');
  readonly channels = new SentList('channels');
  readonly unread = new SentList('unread');
  isChannelListCut = false;
  followedThreads: FollowedThreads = new Map();
  stale = Object.assign(new Stale(), { isEverything: true });
  #needs: LiveState['needs'] = null;
  #isNeedsUnsent = false;
  #neededIds = new Set<string>();
  #changed: Map<Topic, Set<string>> | 'everything' = new Map();
  readonly #named = new Set<string>();
  #cursor: Cursor = { stream: randomHex(8), seq: 0 };
  readonly #history: Buffer[] = [];
  #historyBytes = 0;

  constructor(account: string) {
    this.account = account;
  }

  get needs(): LiveState['needs'] {
    return this.#needs;
  }

  set needs(needs: LiveState['needs']) {
    if (isDeepStrictEqual(needs, this.#needs)) return;
    this.#needs = needs;
    this.#isNeedsUnsent = true;
    this.#neededIds = new Set(JSON.stringify(needs).match(ID));
  }

  /** Whether its needs show the record with this id or, without an id, anything. */
  needsShow(id?: string): boolean {
    return id === undefined ? this.#neededIds.size > 0 : this.#neededIds.has(id);
  }

  /** The id of an unlisted channel is all that keeps others out of it, so they are not told of it. */
  follows(directory: Directory, id: string): boolean {
    const channel = directory.channel(id);
    if (!channel || !mayReadChannel(directory, this.account, id)) return false;
    return this.#named.has(id) || isListedFor(directory, channel, this.account);
  }

  /** Returns false if it was named already. */
  name(channel: string): boolean {
    const isNew = !this.#named.delete(channel);
    const [oldest = ''] = this.#named.add(channel);
    if (this.#named.size > limits.followedChannels) this.#named.delete(oldest);
    return isNew;
  }

  announce(topic: Topic, id?: string): void {
    if (this.#changed === 'everything') return;
    const ids = this.#changed.get(topic) ?? new Set();
    this.#changed.set(topic, id === undefined ? ids : ids.add(id));
    if (ids.size > MAX_CHANGED_IDS) this.announceEverything();
  }

  announceEverything(): void {
    this.#changed = 'everything';
  }

  /** The next update as JSON, unless nothing has changed. */
  takeUpdate(): Buffer | undefined {
    const fields: Omit<Update, 'cursor'> = {
      members: this.members.takeChange(),
      agents: this.agents.takeChange(),
      channels: this.channels.takeChange(),
      unread: this.unread.takeChange(),
      needs: this.#isNeedsUnsent ? this.#needs : undefined,
      changed: this.#takeChanged(),
    };
    this.#isNeedsUnsent = false;
    if (Object.values(fields).every((field) => field === undefined)) return undefined;
    this.#cursor = { ...this.#cursor, seq: this.#cursor.seq + 1 };
    // No client is there before the first, so each gets that state from `updatesFor`.
    if (this.#cursor.seq === 1) return undefined;
    const update = encode({ cursor: this.#cursor, ...fields });
    this.#history.push(update);
    this.#historyBytes += update.length;
    while (this.#historyBytes > MAX_HISTORY_BYTES) this.#historyBytes -= this.#history.shift()?.length ?? 0;
    return update;
  }

  /** What brings a client up to date: the updates that it has missed, or else the lists that it does not have. */
  updatesFor({ after, digests }: UpdatesRequest): Buffer[] {
    const { stream, seq } = this.#cursor;
    const missed = after?.stream === stream ? seq - after.seq : -1;
    if (missed >= 0 && missed <= this.#history.length) return this.#history.slice(this.#history.length - missed);
    const update: Update = {
      cursor: this.#cursor,
      members: this.members.wholeUnless(digests.members),
      agents: this.agents.wholeUnless(digests.agents),
      channels: this.channels.wholeUnless(digests.channels),
      unread: this.unread.wholeUnless(digests.unread),
      needs: this.#needs,
      changed: 'everything',
    };
    return [encode(update)];
  }

  #takeChanged(): Update['changed'] {
    const changed = this.#changed;
    if (changed !== 'everything' && changed.size === 0) return undefined;
    this.#changed = new Map();
    return changed === 'everything' ? changed : Object.fromEntries([...changed].map(([it, ids]) => [it, [...ids]]));
  }
}

const encode = (update: Update): Buffer => Buffer.from(JSON.stringify(update));
