import type { Command } from 'commander';
import { type ChatInbox, describeEmptyInbox, type JoinedChat, type ReceivedMessage } from '../../home/chat-messages.ts';
import { Home } from '../../home/home.ts';
import { sendChatCommand } from '../../home/host-link.ts';
import { type Clock, shortId } from '../../protocol/explain.ts';
import { externalNotes } from '../../protocol/external.ts';
import { randomHex } from '../../protocol/keys.ts';
import type { ChannelView } from '../../protocol/shapes.ts';
import { editChannel } from '../../protocol/templates.ts';
import { type Autonomy, isRoom, parseAutonomy, roomName } from '../../protocol/terminal-chats.ts';
import { define } from '../help.ts';
import { optionParser, parseHandleArgument, parseKeyOption } from '../input.ts';
import { isJson, paint, show, warn } from '../output.ts';
import { connect, findActingChat, openHostSession, requireChat } from '../session.ts';
import { localClock, table } from '../text/layout.ts';
import { messageLines } from '../text/messages.ts';

interface JoinOptions {
  room?: string[];
  key?: string;
  autonomy?: Autonomy;
  name?: string;
}

const collectRooms = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...optionParser('--room', (list) => list.split(',').map(roomName))(text),
];

function showJoined(joined: JoinedChat, render: (joined: JoinedChat) => string): void {
  show(joined, render);
  if (!isJson()) warn(...joined.warnings);
}

const describeChat = ({ name, session, rooms, autonomy }: JoinedChat): string =>
  `${name} (session ${session}) is in ${rooms.join(', ') || 'no room'}, with autonomy ${autonomy}.`;

async function join({ room: joins, key, autonomy, name }: JoinOptions): Promise<void> {
  const home = new Home();
  const changes = { joins, autonomy, name };
  const chat = key === undefined ? findActingChat(home) : undefined;
  const { CLAUDE_PID, CLAUDE_CODE_SESSION_ID, CODEX_THREAD_ID } = process.env;
  const joined = chat
    ? sendChatCommand(home, { type: 'change', session: chat.session, ...changes })
    : sendChatCommand(home, {
        type: 'join',
        key: key ?? (CODEX_THREAD_ID || CLAUDE_CODE_SESSION_ID || randomHex(16)),
        cwd: process.cwd(),
        pid: Number(CLAUDE_PID) || undefined,
        ...changes,
      });
  showJoined(await joined, describeChat);
}

async function leave({ room: leaves }: { room?: string[] }): Promise<void> {
  const { home, session } = requireChat();
  if (leaves) return showJoined(await sendChatCommand(home, { type: 'change', session, leaves }), describeChat);
  showJoined(await sendChatCommand(home, { type: 'leave', session }), ({ name }) => `${name} has left.`);
}

function receivedLines(message: ReceivedMessage, clock: Clock): string[] {
  const { purpose, room, outcome } = message;
  const isUnanswered = outcome !== null && outcome.state !== 'answered';
  const outcomeLines = isUnanswered ? [`This ask to ${outcome.to} is ${outcome.state}: ${outcome.explanation}.`] : [];
  return [...externalNotes(message), ...outcomeLines, ...messageLines(message, clock, `${purpose} in ${room}`)];
}

function inboxLines(inbox: ChatInbox, clock: Clock): string[] {
  const { messages, open, more, session } = inbox;
  const asks = [...open.map(({ id }) => id), ...messages.flatMap((it) => (it.purpose === 'ask' ? it.delivery : []))];
  const advice = `Close ${asks.map(shortId).join(', ')} with \`wilco reply ID TEXT\` or \`wilco ack ID\`, adding --session ${session}.`;
  return [
    ...(messages.length > 0 ? messages.flatMap((it) => receivedLines(it, clock)) : [describeEmptyInbox(inbox)]),
    ...(more > 0 ? [paint('dim', `${more} more are unread. Run \`wilco recv\` again to fetch them.`)] : []),
    ...(asks.length > 0 ? [paint('dim', advice)] : []),
  ];
}

async function recv(): Promise<void> {
  const { host } = openHostSession(requireChat());
  show(await host.request({ type: 'recv' }), (inbox) => inboxLines(inbox, localClock(host.now())));
}

const roomRow = ({ name, cap, members }: ChannelView): string[] => [name, `cap ${cap ?? 2}`, members.join(', ')];

async function listRooms(): Promise<void> {
  const rooms = (await connect().call('channels.list', {})).filter((room) => isRoom(room) && !room.archived);
  show(rooms, (all) =>
    all.length > 0 ? table(all.map(roomRow)) : 'There are no rooms yet. See `wilco setup --help`.',
  );
}

async function setAutonomyCap(room: string, level: string): Promise<void> {
  const wilco = connect();
  const changes = { autonomy_cap: String(parseAutonomy(level)) };
  const { id } = await wilco.call('channels.get', { channel: roomName(room) });
  await wilco.publish(editChannel(id, changes));
  show(
    await wilco.call('channels.get', { channel: id }),
    (it) => `No chat in ${it.name} has autonomy above ${it.cap}.`,
  );
}

export function register(program: Command): void {
  define(
    program,
    'join',
    "join as a terminal chat without hooks, or change a chat's rooms, handle or autonomy",
    'join --room docs --key my-script',
    'join --session 3f9c2a7be01d44a8 --name reviewer',
  )
    .option('--room <room>', "a room to join in addition to the repository's room; may be repeated", collectRooms)
    .option('--key <key>', 'the harness key; joining again with the same key resumes the same chat', parseKeyOption)
    .option(
      '--autonomy <level>',
      'the autonomy level: 0, 1 or 2; joining again never lowers it',
      optionParser('--autonomy', parseAutonomy),
    )
    .option('--name <handle>', "the chat's handle", parseHandleArgument)
    .action(join);
  define(program, 'leave', 'remove a chat from the workspace, or from one room', 'leave --session 3f9c2a7be01d44a8')
    .option('--room <room>', 'leave only this room; may be repeated', collectRooms)
    .action(leave);
  define(program, 'recv', "fetch a chat's unread messages", 'recv --session 3f9c2a7be01d44a8').action(recv);
  const rooms = define(program, 'rooms', 'list rooms, and cap their autonomy', 'rooms', 'rooms cap docs 1');
  rooms.action(listRooms);
  define(
    rooms,
    'cap <room> <level>',
    'limit the autonomy of every chat in a room, effective immediately',
    'rooms cap docs 1',
  ).action(setAutonomyCap);
}
