// Checks that messages reach each terminal chat on this host.
import type { ChatStatus } from '../../../home/chat-messages.ts';
import { MAX_HARNESS_AUTONOMY } from '../../../host/terminal-chats/harnesses.ts';
import type { ChannelView } from '../../../protocol/shapes.ts';
import { FULL_AUTONOMY, harnessTitles, isRoom } from '../../../protocol/terminal-chats.ts';
import { type Check, CheckSkipped, type Finding, info, warning } from '../check.ts';
import { isError } from '../try-catch.ts';

export interface ChatsData {
  chats: ChatStatus[];
  /** The rooms with their autonomy caps. Empty if the relay was not asked or did not answer. */
  rooms: Array<Pick<ChannelView, 'name' | 'cap'>>;
}

/** A chat can answer a question or two without a tool, so fewer turns than this prove nothing. */
const MIN_TURNS_WITHOUT_TOOLS = 3;
const MENTIONS_HELD = 'so mentions of it are held while it is idle';

function checkToolHook({ name, harness, pid, activity, seen }: ChatStatus): Finding[] {
  // A script has no tools.
  if (seen.tools > 0 || (harness === null && pid === null)) return [];
  const hasCalled = seen.calls > 0 && activity === 'idle';
  if (!hasCalled && seen.prompts < MIN_TURNS_WITHOUT_TOOLS) return [];
  const evidence = hasCalled ? "has used Wilco's tools or commands" : `has had ${seen.prompts} turns`;
  const message = `${name} ${evidence}, but reports no tool calls. If it does call tools, its tool hook is not running, so messages cannot reach it during a turn.`;
  const trust = harness === 'codex' ? ', trust the hooks in /hooks' : '';
  return [warning('chat.silent', message, `Run \`wilco setup ${harness ?? 'claude'}\`${trust}, and resume the chat.`)];
}

function checkAutonomy(
  { name, session, harness, autonomy: level, asked, rooms }: ChatStatus,
  all: ChatsData['rooms'],
): Finding[] {
  const recv = `Run \`wilco recv --session ${session}\` in the chat to fetch its messages.`;
  if (harness === null)
    return [info('chat.autonomy', `${name} joined manually, and has no hook to wake it, ${MENTIONS_HELD}.`, recv)];
  const maxLevel = MAX_HARNESS_AUTONOMY[harness];
  const problem = `${name} has autonomy ${level}, ${MENTIONS_HELD}`;
  if (level < asked) {
    const capped = all.filter((room) => rooms.includes(room.name) && (room.cap ?? FULL_AUTONOMY) < asked);
    const names = capped.length > 0 ? capped.map((room) => room.name) : ['ROOM'];
    const fix = `Run ${names.map((room) => `\`wilco rooms cap ${room} ${FULL_AUTONOMY}\``).join(' and ')}.`;
    return [warning('chat.autonomy', `${problem}: a room's cap limits it to that level.`, fix)];
  }
  if (level < maxLevel)
    return [warning('chat.autonomy', `${problem}.`, `Run \`wilco join --session ${session} --autonomy ${maxLevel}\`.`)];
  if (level === FULL_AUTONOMY) return [];
  const fix =
    'Type anything in the chat to wake it. For work that must not wait, use a hosted agent: `wilco agents add`.';
  return [info('chat.autonomy', `${problem}: ${harnessTitles[harness]} does not support a higher level.`, fix)];
}

function checkWakeable({ name, harness, autonomy: level, activity, wakes, trouble }: ChatStatus): Finding[] {
  const fix = 'Fix that, and type anything in the chat. Then run `wilco doctor` again.';
  if (trouble !== null && !wakes) return [warning('chat.asleep', `${name} cannot be woken: ${trouble}`, fix)];
  if (harness !== 'claude' || level < FULL_AUTONOMY || activity !== 'idle' || wakes) return [];
  const message = `${name} is idle and cannot be woken: its waiter (the background hook on SessionStart and Stop) is missing or has exited.`;
  return [
    warning(
      'chat.asleep',
      message,
      'Type anything in the chat. If this happens again, run `wilco setup claude` and resume the chat.',
    ),
  ];
}

export const chatsCheck: Check<ChatsData> = {
  name: 'chats',
  async gather(context) {
    const [statuses, files] = await Promise.all([context.chatStatuses(), context.chats()]);
    if (isError(statuses) && files.length > 0) throw new CheckSkipped('the host does not answer');
    if (isError(statuses) || statuses.length === 0) return null;
    const isCapped = statuses.some(({ autonomy: level, asked }) => level < asked);
    const person = isCapped && !isError((await context.relay()).reply) ? await context.asPerson() : null;
    return { chats: statuses, rooms: (await person?.call('channels.list', {}))?.filter(isRoom) ?? [] };
  },
  evaluate: ({ chats: all, rooms }) =>
    all.flatMap((chat) => [...checkToolHook(chat), ...checkAutonomy(chat, rooms), ...checkWakeable(chat)]),
  summary: ({ chats: all }) => all.map(({ name }) => name).join(', '),
};
