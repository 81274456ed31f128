// The tools that only a terminal chat has.

import { z } from 'zod';
import { picturesOf } from '../home/attachments.ts';
import { type Inbox, nothingUnread, type Received } from '../home/chat-messages.ts';
import type { ChatShell } from '../home/chat-shell.ts';
import { orderChats } from '../home/host-link.ts';
import { WilcoError } from '../protocol/errors.ts';
import { type Clock, shortId } from '../protocol/explain.ts';
import { handleSchema } from '../protocol/handles.ts';
import { roomName } from '../protocol/terminal-chats.ts';
import { type Actor, hostOf, tool, word } from './tool.ts';
import { clockOf, DATA_NOTE, messageLine, quoted } from './words.ts';

/** Characters of a text that are shown. A harness cuts or refuses a result much longer than a full fetch of these. */
const LONGEST = { work: 6000, fyi: 600 };

function chatOf({ chat }: Actor): ChatShell {
  if (chat) return chat;
  throw new WilcoError('user_error', 'This is for a terminal chat. `wilco setup` makes a harness join as one.');
}

function heading({ purpose, delivery, room, outcome }: Received): string {
  if (purpose === 'fyi') return `Posted in ${quoted(room)}, asking nothing of you:`;
  if (!outcome) return `Ask (delivery ${shortId(delivery)}) in ${quoted(room)}:`;
  const { to, state, explanation } = outcome;
  return state === 'answered'
    ? `${to} answered your ask:`
    : `Your ask to ${to} is ${state}: ${quoted(explanation)}. It was:`;
}

function inboxLines(inbox: Inbox, clock: Clock): string[] {
  const { messages, more, open } = inbox;
  const stillOpen = open.map(
    ({ id, from }) =>
      `Still to be closed: delivery ${shortId(id)}, from ${from}. \`read\` shows it, given that id as \`message\`.`,
  );
  if (messages.length === 0) return [nothingUnread(inbox), ...stillOpen];
  const hasAsks = messages.some(({ purpose }) => purpose === 'ask');
  return [
    `${DATA_NOTE}${hasAsks ? ' Only an ask says what you are asked to do.' : ''}`,
    ...messages.flatMap((it) => [
      heading(it),
      messageLine(it, clock, it.purpose === 'fyi' ? LONGEST.fyi : LONGEST.work),
    ]),
    ...stillOpen,
    ...(hasAsks
      ? ['Close each ask with `reply`, or `ack` if there is nothing to say. Your final message is not posted.']
      : []),
    ...(more > 0 ? [`${more} more are unread. Call \`recv\` again.`] : []),
  ];
}

const recv = tool(
  "Fetch this chat's unread messages: asks, the outcomes of its own asks, and posts in its rooms. " +
    'Call it when Wilco says that there are some. An ask is then yours, until `reply` or `ack`.',
  {},
  async (_, actor) => {
    chatOf(actor);
    const inbox = await hostOf(actor, 'a session').request({ type: 'recv' });
    const pictures = await picturesOf(inbox.messages.flatMap(({ files }) => files));
    return [...inboxLines(inbox, clockOf(actor.wilco)), ...pictures];
  },
);

const rooms = tool(
  "Show this chat's handle and rooms; join or leave rooms; or rename it. Chats in one room see each other's posts.",
  {
    join: z.array(word).default([]).describe('Room names. One with no prefix means shared:NAME.'),
    leave: z.array(word).default([]),
    name: handleSchema.optional().describe('A new handle.'),
  },
  async ({ join, leave, name }, actor) => {
    const { home, session } = chatOf(actor);
    const changes = { name, joins: join.map(roomName), leaves: leave.map(roomName) };
    const now = await orderChats(home, { type: 'change', session, ...changes });
    return [
      `You are ${now.name}, in ${now.rooms.join(', ') || 'no room'}, with autonomy ${now.autonomy}.`,
      ...now.warnings,
    ];
  },
);

export const chatTools = { recv, rooms };
