// What a hook says to a chat's model. It names senders and rooms, and never holds anyone's text.
import type { ChatNews, Item, Unread } from '../../protocol/chat-reports.ts';
import { shortId } from '../../protocol/explain.ts';
import type { Nudge } from './attention.ts';

/** Begins all that Wilco says, so that a prompt made of it is not taken for the person's. */
export const NUDGE_MARK = '[Wilco]';

const MOST_NAMED = { senders: 3, rooms: 2, asks: 5 };

function some(all: string[], most: number): string {
  const distinct = [...new Set(all)];
  const rest = distinct.length > most ? [`${distinct.length - most} more`] : [];
  return new Intl.ListFormat('en-GB').format([...distinct.slice(0, most), ...rest]);
}

const asks = (items: Item[]): string =>
  some(
    items.map(({ id, from }) => `${shortId(id)} from ${from}`),
    MOST_NAMED.asks,
  );

function unreadLine(unread: Unread[], session: string): string {
  const count = `${unread.length} unread message${unread.length === 1 ? '' : 's'}`;
  const senders = some(
    unread.map(({ from }) => from),
    MOST_NAMED.senders,
  );
  const rooms = some(
    unread.flatMap(({ room }) => room ?? []),
    MOST_NAMED.rooms,
  );
  const how = `Fetch with Wilco's \`recv\` tool, or \`wilco recv --session ${session}\`.`;
  return `${count} from ${senders}${rooms && `, in ${rooms}`}. ${how}`;
}

export const nudgeLines = ({ unread, owed, cancelled }: Nudge, session: string): string[] =>
  [
    cancelled.length > 0 && `Cancelled, so stop working on it: ${asks(cancelled)}.`,
    unread.length > 0 && unreadLine(unread, session),
    owed.length > 0 &&
      `You fetched ${asks(owed)} and have not closed it. Only Wilco's \`reply\` tool answers; if there is nothing to say, \`ack\`.`,
  ].flatMap((line) => (line ? `${NUDGE_MARK} ${line}` : []));

export function greeting({ name, rooms }: Pick<ChatNews, 'name' | 'rooms'>, session: string): string {
  const where = rooms.length > 0 ? `, in ${rooms.join(', ')}` : '';
  return (
    `${NUDGE_MARK} This chat is ${name} (session ${session}) in its person's Wilco workspace${where}. ` +
    'The tools of the MCP server `wilco` reach other chats, agents and people: `who`, `ask`, `send`; `lease_claim` marks files as yours. ' +
    'When you are told of unread messages, call `recv`, and close each ask with `reply` or `ack`. Never poll.'
  );
}
