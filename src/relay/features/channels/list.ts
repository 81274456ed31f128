// A member's list of channels. Others can add to it, so it has a limit in bytes, which their creators share equally.
import { isListedFor, mayReadChannel, readableChannels } from '../../../policy/read.ts';
import { personBehind } from '../../../policy/workflows.ts';
import type { Channel, Directory } from '../../../protocol/directory.ts';
import { limits } from '../../../protocol/limits.ts';
import type { Items } from '../../../protocol/update-schemas.ts';
import { takeWithin } from '../../../store/sizes.ts';
import { channelView } from '../../core/channel-view.ts';

export type ListedChannel = Items['channels'];

const SHORT_TOPIC_LENGTH = 100;
const sizes = new WeakMap<ListedChannel, number>();
const shortened = new WeakMap<ListedChannel, ListedChannel>();

export const isInChannelList = (directory: Directory, channel: Channel, reader: string): boolean =>
  mayReadChannel(directory, reader, channel.id) &&
  isListedFor(directory, channel, reader) &&
  !channel.hiddenBy.includes(reader) &&
  !channel.huddle?.isAudioOnly;

export const listedView = (directory: Directory, channel: Channel, reader: string): ListedChannel => ({
  ...channelView(directory, channel, reader),
  createdAt: channel.createdAt,
});

function sizeOf(view: ListedChannel): number {
  const bytes = sizes.get(view) ?? Buffer.byteLength(JSON.stringify(view));
  sizes.set(view, bytes);
  return bytes;
}

export const fitsInList = (views: ListedChannel[]): boolean =>
  views.reduce((sum, view) => sum + sizeOf(view), 0) <= limits.channelListBytes;

/** Any member of a channel can set its topic, so a long one must not count against its creator. */
function withShortTopic(view: ListedChannel): ListedChannel {
  const topic = [...(view.topic ?? '').slice(0, 2 * SHORT_TOPIC_LENGTH + 1)];
  if (topic.length <= SHORT_TOPIC_LENGTH) return view;
  const short = shortened.get(view) ?? { ...view, topic: `${topic.slice(0, SHORT_TOPIC_LENGTH).join('')}…` };
  shortened.set(view, short);
  return short;
}

/** Leaves out channels of whoever has created most: first the archived, then those without the reader, then the newest. */
function cutToSize(directory: Directory, views: ListedChannel[], reader: string): ListedChannel[] {
  const rank = ({ id, archived }: ListedChannel): number =>
    archived ? 2 : directory.channel(id)?.members[reader] ? 0 : 1;
  const used = new Map<string, number>();
  const sized = views
    .map((view) => ({ view, rank: rank(view), bytes: sizeOf(view) }))
    .sort((a, b) => a.rank - b.rank)
    .map((it) => {
      const creator = personBehind(directory, it.view.creator);
      const share = (used.get(creator) ?? 0) + it.bytes;
      used.set(creator, share);
      return { ...it, share };
    })
    .sort((a, b) => a.share - b.share);
  const kept = new Set(takeWithin(sized, limits.channelListBytes).map(({ view }) => view));
  return views.filter((view) => kept.has(view));
}

/** Oldest first. `viewOf` lets a caller reuse views. */
export function listChannels(
  directory: Directory,
  reader: string,
  viewOf = (channel: Channel): ListedChannel => listedView(directory, channel, reader),
): { views: ListedChannel[]; isCut: boolean } {
  const views = readableChannels(directory, reader)
    .filter((channel) => isInChannelList(directory, channel, reader))
    .sort((a, b) => a.createdAt - b.createdAt)
    .map(viewOf);
  if (fitsInList(views)) return { views, isCut: false };
  return { views: cutToSize(directory, views.map(withShortTopic), reader), isCut: true };
}
