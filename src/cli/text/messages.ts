import type { LocalFile } from '../../home/attachments.ts';
import { type Clock, shortId } from '../../protocol/explain.ts';
import { type Attachment, formatSize } from '../../protocol/files.ts';
import type { ChannelView, MessageView } from '../../protocol/shapes.ts';
import { paint, plain } from '../output.ts';
import { indent } from './layout.ts';

export const channelLabel = ({ type, name, members }: ChannelView): string =>
  type === 'dm' ? `the DM of ${members.join(' and ')}` : `#${name}`;

/** By channel id. */
export const channelLabels = (channels: ChannelView[]): Map<string, string> =>
  new Map(channels.map((channel) => [channel.id, plain(channelLabel(channel))]));

/** A chat's files have a path. For the others this says how to get them. */
export const fileLines = ({ id, files }: MessageView): string[] =>
  files.map(({ name, size, path }: Attachment & Partial<LocalFile>) => {
    const where = path ?? `wilco download ${shortId(id)}`;
    return `${paint('cyan', `[file] ${name}`)} ${paint('dim', `${formatSize(size)}  ${where}`)}`;
  });

/** The text is indented, so that nothing in it can pass for the heading of another message. */
export function messageLines(message: MessageView, clock: Clock, place?: string): string[] {
  const { id, from, at, text, notice, replyTo, edited, workflow } = message;
  const facts = [
    workflow && `by the workflow "${workflow}"`,
    place,
    clock.format(at),
    shortId(id),
    replyTo && `↳ ${shortId(replyTo)}`,
    edited && 'edited',
  ];
  const author = notice ? paint('yellow', `${from} (notice)`) : paint('bold', from);
  return [
    `${author}  ${paint('dim', facts.filter(Boolean).join('  '))}`,
    ...indent(text || []),
    ...indent(fileLines(message)),
  ];
}
