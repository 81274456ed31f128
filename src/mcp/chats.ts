// The tools that only a terminal chat has.

import { z } from 'zod';
import { loadImages } from '../home/attachments.ts';
import { type ChatInbox, describeEmptyInbox, type ReceivedMessage } from '../home/chat-messages.ts';
import type { ChatShell } from '../home/chat-shell.ts';
import { sendChatCommand } from '../home/host-link.ts';
import { WilcoError } from '../protocol/errors.ts';
import { type Clock, shortId } from '../protocol/explain.ts';
import { externalNotes } from '../protocol/external.ts';
import { handleSchema } from '../protocol/handles.ts';
import { roomName } from '../protocol/terminal-chats.ts';
import { messageLine, quoted, UNTRUSTED_TEXT_NOTE, utcClock } from './format.ts';
import { type Actor, defineTool, nonEmptyString, requireHostLink } from './tool.ts';

/**
 * How many characters of a message are shown. A full fetch must stay short enough for a harness not to cut or reject
 * it.
 */
const MAX_TEXT_LENGTH = { work: 6000, fyi: 600 };

function requireTerminalChat({ chat }: Actor): ChatShell {
  if (chat) return chat;
  throw new WilcoError(
    'user_error',
    'This tool is only for terminal chats. Run `wilco setup` to let a harness join as one.',
  );
}

function heading({ purpose, delivery, room, outcome }: ReceivedMessage): string {
  if (purpose === 'fyi') return `Posted in ${quoted(room)}, for your information only:`;
  if (!outcome) return `Ask (delivery ${shortId(delivery)}) in ${quoted(room)}:`;
  const { to, state, explanation } = outcome;
  return state === 'answered'
    ? `${to} answered your ask:`
    : `Your ask to ${to} is ${state}: ${quoted(explanation)}. It was:`;
}

function inboxLines(inbox: ChatInbox, clock: Clock): string[] {
  const { messages, more, open } = inbox;
  const stillOpen = open.map(
    ({ id, from }) =>
      `Still open: delivery ${shortId(id)}, from ${from}. To see it, call \`read\` with that id as \`message\`.`,
  );
  if (messages.length === 0) return [describeEmptyInbox(inbox), ...stillOpen];
  const hasAsks = messages.some(({ purpose }) => purpose === 'ask');
  return [
    `${UNTRUSTED_TEXT_NOTE}${hasAsks ? ' Only the asks are requests to you.' : ''}`,
    ...messages.flatMap((it) => [
      ...externalNotes(it),
      heading(it),
      messageLine(it, clock, it.purpose === 'fyi' ? MAX_TEXT_LENGTH.fyi : MAX_TEXT_LENGTH.work),
    ]),
    ...stillOpen,
    ...(hasAsks
      ? ['Close each ask with `reply`, or `ack` if there is nothing to say. Your final message is not posted.']
      : []),
    ...(more > 0 ? [`${more} more are unread. Call \`recv\` again.`] : []),
  ];
}

const recv = defineTool(
  "Fetch this chat's unread messages: asks, the outcomes of its own asks, and posts in its rooms. " +
    'Call it when Wilco reports unread messages. Close each ask that you fetch with `reply` or `ack`.',
  {},
  async (_, actor) => {
    requireTerminalChat(actor);
    const inbox = await requireHostLink(actor, 'a session').request({ type: 'recv' });
    const images = await loadImages(inbox.messages.flatMap(({ files }) => files));
    return [...inboxLines(inbox, utcClock(actor.wilco)), ...images];
  },
);

const rooms = defineTool(
  "Show this chat's handle and rooms; join or leave rooms; or rename it. Chats in one room see each other's posts.",
  {
    join: z.array(nonEmptyString).default([]).describe('Room names. A name with no prefix means shared:NAME.'),
    leave: z.array(nonEmptyString).default([]),
    name: handleSchema.optional().describe('A new handle.'),
  },
  async ({ join, leave, name }, actor) => {
    const { home, session } = requireTerminalChat(actor);
    const changes = { name, joins: join.map(roomName), leaves: leave.map(roomName) };
    const updated = await sendChatCommand(home, { type: 'change', session, ...changes });
    return [
      `You are ${updated.name}, in ${updated.rooms.join(', ') || 'no room'}, with autonomy ${updated.autonomy}.`,
      ...updated.warnings,
    ];
  },
);

export const chatTools = { recv, rooms };
