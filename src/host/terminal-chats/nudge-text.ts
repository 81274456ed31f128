// The text that a hook shows a chat's model. It names senders and rooms, and never includes anyone's message.
import type { ChatUpdate, DeliveryRef, UnreadDelivery } from '../../protocol/chat-reports.ts';
import { shortId } from '../../protocol/explain.ts';
import type { Nudge } from './nudge-scheduler.ts';

/** Starts everything that Wilco says, so that a prompt from Wilco is not mistaken for the user's. */
export const NUDGE_PREFIX = '[Wilco]';

const MAX_LISTED = { senders: 3, rooms: 2, asks: 5 };

function formatList(all: string[], max: number): string {
  const distinct = [...new Set(all)];
  const rest = distinct.length > max ? [`${distinct.length - max} more`] : [];
  return new Intl.ListFormat('en-GB').format([...distinct.slice(0, max), ...rest]);
}

const formatAsks = (items: DeliveryRef[]): string =>
  formatList(
    items.map(({ id, from }) => `${shortId(id)} from ${from}`),
    MAX_LISTED.asks,
  );

function formatUnread(unread: UnreadDelivery[], session: string): string {
  const count = `${unread.length} unread message${unread.length === 1 ? '' : 's'}`;
  const senders = formatList(
    unread.map(({ from }) => from),
    MAX_LISTED.senders,
  );
  const rooms = formatList(
    unread.flatMap(({ room }) => room ?? []),
    MAX_LISTED.rooms,
  );
  const how = `Fetch with Wilco's \`recv\` tool, or \`wilco recv --session ${session}\`.`;
  return `${count} from ${senders}${rooms && `, in ${rooms}`}. ${how}`;
}

export const formatNudge = ({ unread, owed, cancelled }: Nudge, session: string): string[] =>
  [
    cancelled.length > 0 && `Cancelled, so stop working on it: ${formatAsks(cancelled)}.`,
    unread.length > 0 && formatUnread(unread, session),
    owed.length > 0 &&
      `You fetched ${formatAsks(owed)} and have not closed it. Only Wilco's \`reply\` tool sends an answer; if there is nothing to say, call \`ack\`.`,
  ].flatMap((line) => (line ? `${NUDGE_PREFIX} ${line}` : []));

export function formatGreeting({ name, rooms }: Pick<ChatUpdate, 'name' | 'rooms'>, session: string): string {
  const where = rooms.length > 0 ? `, in ${rooms.join(', ')}` : '';
  return (
    `${NUDGE_PREFIX} This chat is ${name} (session ${session}) in its user's Wilco workspace${where}. ` +
    'The tools of the MCP server `wilco` reach other chats, agents and people: `who`, `ask`, `send`; `lease_claim` marks files as yours. ' +
    'When you are told of unread messages, call `recv`, and close each ask with `reply` or `ack`. Never poll.'
  );
}
