// Brings the viewers' state up to date with the changes since the last time.
import { setImmediate } from 'node:timers/promises';
import type { Channel, Directory } from '../../protocol/directory.ts';
import type { Change } from '../cluster/changes.ts';
import type { RelayNode } from '../core/node.ts';
import {
  fitsInList,
  isInChannelList,
  type ListedChannel,
  listChannels,
  listedView,
} from '../features/channels/list.ts';
import { inboxHandlers } from '../features/inbox/operations.ts';
import { markChange, type Resolved, resolve } from './mark-changes.ts';
import { markDirectory } from './mark-directory.ts';
import { PresenceSnapshot } from './presence-snapshot.ts';
import { refreshMembers } from './refresh-members.ts';
import { refreshUnread } from './refresh-unread.ts';
import { Stale, type Viewer } from './viewer.ts';

export class Refresher {
  readonly presence: PresenceSnapshot;
  readonly #node: RelayNode;
  readonly #viewers: ReadonlyMap<string, Viewer>;
  /** The directory that the viewers' state is based on. */
  #directory: Directory;
  /** All viewers see a channel alike, unless it is a DM. */
  #channelViews = new WeakMap<Channel, ListedChannel>();

  constructor(node: RelayNode, viewers: ReadonlyMap<string, Viewer>) {
    this.presence = new PresenceSnapshot(node);
    this.#node = node;
    this.#viewers = viewers;
    this.#directory = node.store.directory;
  }

  /** Calls must not overlap. */
  async refresh(changes: Change[]): Promise<void> {
    const node = this.#node;
    // Another node's changes may arrive before its commit has been loaded.
    await node.cluster.catchUp();
    const { members, changes: implied } = this.#followDirectory();
    const resolved = await this.#mark([...changes, ...implied]);
    const agents = resolved.flatMap((change) => (change.type === 'agent' ? change.agent : []));

    const stale = new Map<Viewer, Stale>();
    for (const viewer of this.#viewers.values()) {
      if (node.store.directory.member(viewer.account)) stale.set(viewer, viewer.stale);
      viewer.stale = new Stale();
    }
    const viewersWith = (isEverything: boolean): Viewer[] =>
      [...stale].flatMap(([viewer, it]) => (it.isEverything === isEverything ? viewer : []));
    for (const [viewer, it] of stale) {
      this.#refreshChannels(viewer, it);
      // A list that long takes a while, so requests get a turn between viewers.
      if (viewer.isChannelListCut) await setImmediate();
    }
    const people = this.presence.update();
    await refreshMembers(node, this.presence, viewersWith(true));
    await refreshMembers(node, this.presence, viewersWith(false), [...new Set([...people, ...members, ...agents])]);
    await refreshUnread(node, stale);
    for (const [viewer, it] of stale) if (it.isEverything || it.needs) await this.#refreshNeeds(viewer);
  }

  #followDirectory(): { members: string[]; changes: Change[] } {
    const [before, after] = [this.#directory, this.#node.store.directory];
    this.#directory = after;
    const { hasNewNames, members, changes } = markDirectory({ before, after }, this.#viewers);
    if (!hasNewNames) return { members, changes };
    this.#channelViews = new WeakMap();
    return { members, changes: [...changes, { type: 'unknown' }] };
  }

  async #mark(changes: Change[]): Promise<Resolved[]> {
    const { store } = this.#node;
    const resolved = await store.readAsRelay((tx) => changes.flatMap((change) => [...resolve(tx, change)]));
    for (const change of resolved) markChange(store.directory, this.#viewers, change);
    return resolved;
  }

  #refreshChannels(viewer: Viewer, stale: Stale): void {
    if (!stale.isEverything && stale.channels.size === 0) return;
    const [directory, { account, channels }] = [this.#directory, viewer];
    if (!stale.isEverything && !viewer.isChannelListCut) {
      for (const id of stale.channels) {
        const channel = directory.channel(id);
        const isListed = channel && isInChannelList(directory, channel, account);
        channels.set(id, isListed ? this.#viewOf(channel, account) : undefined);
      }
      if (fitsInList(channels.values())) return;
    }
    // In a list that is cut, a change to one channel can decide whether another is listed.
    const { views, isCut } = listChannels(directory, account, (channel) => this.#viewOf(channel, account));
    const listed = new Set(views.map(({ id }) => id));
    channels.removeUnless((id) => listed.has(id));
    for (const view of views) channels.set(view.id, view);
    viewer.isChannelListCut = isCut;
  }

  #viewOf(channel: Channel, viewer: string): ListedChannel {
    const view = this.#channelViews.get(channel) ?? listedView(this.#directory, channel, viewer);
    if (channel.type !== 'dm') this.#channelViews.set(channel, view);
    return view;
  }

  /** Needs read many kinds of record. If one is damaged, the rest of the app goes on working. */
  async #refreshNeeds(viewer: Viewer): Promise<void> {
    const node = this.#node;
    const caller = viewer.account;
    try {
      viewer.needs = await inboxHandlers.needs({ node, caller, key: caller, host: null, isSigned: true }, {});
    } catch (error) {
      if (node.isClosing || !node.store.directory.member(caller)) return;
      node.log.warn({ err: error }, 'could not load what needs a person');
      viewer.needs = null;
    }
  }
}
