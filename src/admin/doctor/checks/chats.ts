// Whether each chat of this host hears of its messages.
import type { ChatStanding } from '../../../home/chat-messages.ts';
import { MOST_AUTONOMY } from '../../../host/terminal-chats/harnesses.ts';
import type { ChannelView } from '../../../protocol/shapes.ts';
import { FULL_AUTONOMY, harnessTitles, isRoom } from '../../../protocol/terminal-chats.ts';
import { failed } from '../attempt.ts';
import { type Check, type Finding, info, Unchecked, warning } from '../check.ts';

export interface ChatFacts {
  chats: ChatStanding[];
  /** The rooms, for their caps. None where the relay does not tell. */
  rooms: Array<Pick<ChannelView, 'name' | 'cap'>>;
}

/** A chat may well answer a question or two without a tool. */
const TURNS_WITHOUT_TOOLS = 3;
const HELD = 'so a mention of it is held while it is idle';

function silence({ name, harness, pid, activity, seen }: ChatStanding): Finding[] {
  // A script has no tools.
  if (seen.tools > 0 || (harness === null && pid === null)) return [];
  const hasCalled = seen.calls > 0 && activity === 'idle';
  if (!hasCalled && seen.prompts < TURNS_WITHOUT_TOOLS) return [];
  const sign = hasCalled ? "has used Wilco's tools or commands" : `has had ${seen.prompts} turns`;
  const message = `${name} ${sign}, but reports no tool calls. If it makes any, its hook for them does not run, and no message reaches it during a turn.`;
  const trust = harness === 'codex' ? ', trust the hooks in /hooks' : '';
  return [warning('chat.silent', message, `Run \`wilco setup ${harness ?? 'claude'}\`${trust}, and resume the chat.`)];
}

function autonomy(
  { name, session, harness, autonomy: level, asked, rooms }: ChatStanding,
  all: ChatFacts['rooms'],
): Finding[] {
  const recv = `It fetches its messages with \`wilco recv --session ${session}\`.`;
  if (harness === null)
    return [info('chat.autonomy', `${name} joined by hand, and has no hook to wake it, ${HELD}.`, recv)];
  const most = MOST_AUTONOMY[harness];
  const has = `${name} has autonomy ${level}, ${HELD}`;
  if (level < asked) {
    const capped = all.filter((room) => rooms.includes(room.name) && (room.cap ?? FULL_AUTONOMY) < asked);
    const names = capped.length > 0 ? capped.map((room) => room.name) : ['ROOM'];
    const fix = `Run ${names.map((room) => `\`wilco rooms cap ${room} ${FULL_AUTONOMY}\``).join(' and ')}.`;
    return [warning('chat.autonomy', `${has}: a room's cap holds it there.`, fix)];
  }
  if (level < most)
    return [warning('chat.autonomy', `${has}.`, `Run \`wilco join --session ${session} --autonomy ${most}\`.`)];
  if (level === FULL_AUTONOMY) return [];
  const fix = 'Type anything in it. For work that must not wait, use a hosted agent: `wilco agents add`.';
  return [info('chat.autonomy', `${has}: ${harnessTitles[harness]} allows no more.`, fix)];
}

function reach({ name, harness, autonomy: level, activity, wakes, trouble }: ChatStanding): Finding[] {
  const again = 'Mend that, and type anything in the chat. Then run `wilco doctor` again.';
  if (trouble !== null && !wakes) return [warning('chat.asleep', `${name} cannot be woken: ${trouble}`, again)];
  if (harness !== 'claude' || level < FULL_AUTONOMY || activity !== 'idle' || wakes) return [];
  const message = `${name} is idle and cannot be woken: its waiter, the background hook on SessionStart and Stop, is missing or has ended.`;
  return [
    warning(
      'chat.asleep',
      message,
      'Type anything in the chat. If it comes back, run `wilco setup claude` and resume the chat.',
    ),
  ];
}

export const chats: Check<ChatFacts> = {
  name: 'chats',
  async gather(scene) {
    const [standings, files] = await Promise.all([scene.standings(), scene.chats()]);
    if (failed(standings) && files.length > 0) throw new Unchecked('the host does not answer');
    if (failed(standings) || standings.length === 0) return null;
    const isCapped = standings.some(({ autonomy: level, asked }) => level < asked);
    const person = isCapped && !failed((await scene.relay()).reply) ? await scene.asPerson() : null;
    return { chats: standings, rooms: (await person?.call('channels.list', {}))?.filter(isRoom) ?? [] };
  },
  judge: ({ chats: all, rooms }) => all.flatMap((chat) => [...silence(chat), ...autonomy(chat, rooms), ...reach(chat)]),
  summary: ({ chats: all }) => all.map(({ name }) => name).join(', '),
};
