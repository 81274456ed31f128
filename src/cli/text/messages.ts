import type { LocalFile } from '../../home/attachments.ts';
import { describeRemovedMentions, withDisplayNames } from '../../protocol/display-names.ts';
import { type Clock, shortId } from '../../protocol/explain.ts';
import { type Attachment, formatSize } from '../../protocol/files.ts';
import type { ChannelView, MessageView } from '../../protocol/shapes.ts';
import { paint, stripControlCodes } from '../output.ts';
import { indent } from './layout.ts';

export const channelLabel = ({ type, name, members }: ChannelView): string =>
  type === 'dm' ? `the DM of ${members.join(' and ')}` : `#${name}`;

/** Labels by channel id. */
export const channelLabels = (channels: ChannelView[]): Map<string, string> =>
  new Map(channels.map((channel) => [channel.id, stripControlCodes(channelLabel(channel))]));

/** Shows the path of a file that a terminal chat has fetched, and the download command for any other. */
export const fileLines = ({ id, files }: MessageView): string[] =>
  files.map(({ name, size, path }: Attachment & Partial<LocalFile>) => {
    const where = path ?? `wilco download ${shortId(id)}`;
    return `${paint('cyan', `[file] ${name}`)} ${paint('dim', `${formatSize(size)}  ${where}`)}`;
  });

/** The text is indented, so that none of its lines can be mistaken for another message's heading. */
export function messageLines(message: MessageView, clock: Clock, place?: string): string[] {
  const { id, from, at, text, notice, replyTo, edited, workflow, removedMentions } = withDisplayNames(message);
  const details = [
    workflow && `by the workflow "${workflow}"`,
    place,
    clock.format(at),
    shortId(id),
    replyTo && `↳ ${shortId(replyTo)}`,
    edited && 'edited',
    removedMentions && describeRemovedMentions(removedMentions),
  ];
  const author = notice ? paint('yellow', `${from} (notice)`) : paint('bold', from);
  return [
    `${author}  ${paint('dim', details.filter(Boolean).join('  '))}`,
    ...indent(text || []),
    ...indent(fileLines(message)),
  ];
}
