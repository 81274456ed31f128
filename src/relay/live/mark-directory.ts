// Marks what has become stale between two directories.
import { isDeepStrictEqual } from 'node:util';
import { mayReadChannel } from '../../policy/read.ts';
import { type Channel, type Directory, type Identity, isChat } from '../../protocol/directory.ts';
import type { Change } from '../cluster/changes.ts';
import type { Viewer } from './viewer.ts';

export interface Directories {
  before: Directory;
  after: Directory;
}

/** Every view that names a member depends on this. */
const appearance = (directory: Directory, pubkey: string): string =>
  `${directory.displayNameOf(pubkey)} ${directory.currentKey(pubkey)}`;

const roleOf = (identity: Identity | undefined): unknown => identity?.type === 'person' && identity.role;

/** Views of deliveries, tasks and workflows depend on these. */
const basics = (channel: Channel | undefined): unknown[] => [channel?.name, channel?.archived, channel?.unlisted];

function markChannel({ before, after }: Directories, id: string, viewer: Viewer): void {
  const { account, stale } = viewer;
  const [was, is] = [before.channels.get(id), after.channels.get(id)];
  const parent = (is ?? was)?.huddle?.parent;
  if (parent && viewer.follows(after, parent)) viewer.announce('huddles', parent);

  const [couldRead, canRead] = [mayReadChannel(before, account, id), mayReadChannel(after, account, id)];
  if (!couldRead && !canRead) return;
  stale.channels.add(id);
  stale.unread.add(id);
  stale.needs ||= viewer.needsShow();
  if (is?.huddle?.isAudioOnly || !was) return;
  const isFollowed = viewer.follows(before, id) || viewer.follows(after, id);
  if (couldRead !== canRead || !isDeepStrictEqual(basics(was), basics(is))) {
    stale.isEverything = true;
    if (isFollowed) viewer.announceEverything();
  } else if (isFollowed && !isDeepStrictEqual({ ...was, hiddenBy: [] }, { ...is, hiddenBy: [] })) {
    viewer.announce('channel', id);
  }
}

export interface DirectoryChanges {
  /** Whether a member's name or key has changed, or they have been removed or have returned. */
  hasNewNames: boolean;
  /** The members whose views may have changed. */
  members: string[];
  changes: Change[];
}

export function markDirectory(directories: Directories, viewers: ReadonlyMap<string, Viewer>): DirectoryChanges {
  const { before, after } = directories;
  const found: DirectoryChanges = { hasNewNames: false, members: [], changes: [] };
  const changed = after.changesSince(before);
  for (const { pubkey } of changed.identities) {
    const [was, is] = [before.identities.get(pubkey), after.identities.get(pubkey)];
    const type = (is ?? was)?.type;
    if (type === 'host' || type === 'token') {
      found.changes.push(type === 'host' ? { type, host: pubkey } : { type, token: pubkey });
      continue;
    }
    found.members.push(pubkey);
    found.hasNewNames ||= was !== undefined && appearance(before, pubkey) !== appearance(after, pubkey);
    if (type === 'agent') found.changes.push({ type: 'agent', agent: pubkey, affectsWork: true });
    else found.changes.push({ type: 'personal', member: pubkey, topic: 'keys' });
    if (roleOf(was) !== roleOf(is)) viewers.get(pubkey)?.announceEverything();
  }
  for (const { id } of changed.channels) {
    for (const viewer of viewers.values()) markChannel(directories, id, viewer);
    // A chat's view lists its rooms.
    const members = Object.keys({ ...before.channels.get(id)?.members, ...after.channels.get(id)?.members });
    found.members.push(...members.filter((pubkey) => isChat(after.identities.get(pubkey))));
  }
  return found;
}
