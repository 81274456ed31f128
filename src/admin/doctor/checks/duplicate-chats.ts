// Finds chats that are listed twice. Such a chat gets half of its messages under a name that nobody reads.
import type { ChatRecord } from '../../../home/chats.ts';
import { isSameProcess } from '../../../host/runtimes/process/process-table.ts';
import { type Check, type Finding, warning } from '../check.ts';

export type ListedChat = Pick<ChatRecord, 'session' | 'name' | 'harness' | 'keys' | 'process' | 'joinedAt'>;

function isSameChat(a: ListedChat, b: ListedChat): boolean {
  if (a.keys.some((key) => b.keys.includes(key))) return true;
  // Codex runs all its chats in one process.
  if (a.harness === 'codex' || b.harness === 'codex') return false;
  return a.process !== null && b.process !== null && isSameProcess(a.process, b.process);
}

/** Groups the records that belong to the same chat, including those linked only through a third record. */
function groupDuplicates(chats: ListedChat[]): ListedChat[][] {
  let groups: ListedChat[][] = [];
  for (const chat of chats) {
    const matching = groups.filter((group) => group.some((other) => isSameChat(chat, other)));
    groups = [...groups.filter((group) => !matching.includes(group)), [...matching.flat(), chat]];
  }
  return groups;
}

/** Sorts the record to keep first: the record that joined through the harness's hook, or else the oldest. */
const comparePrimaryFirst = (a: ListedChat, b: ListedChat): number =>
  Number(a.harness === null) - Number(b.harness === null) || a.joinedAt - b.joinedAt;

const label = ({ name, session }: ListedChat): string => `${name} (${session})`;

function checkGroup(group: ListedChat[]): Finding[] {
  const [primary, ...duplicates] = group.toSorted(comparePrimaryFirst);
  if (!primary || duplicates.length === 0) return [];
  const others = duplicates.map(label).join(' and ');
  const message = `${label(primary)} is also listed as ${others}, so it misses some of its messages.`;
  const what = `${others} into ${label(primary)}, with their channels and unread messages`;
  const command = {
    type: 'merge',
    session: primary.session,
    doubles: duplicates.map(({ session }) => session),
  } as const;
  const repair = { plan: `merge ${what}`, done: `Merged ${what}.`, command };
  return [{ ...warning('chat.double', message, 'Run `wilco doctor --fix`.'), repair }];
}

export const duplicateChatsCheck: Check<ListedChat[]> = {
  name: 'doubles',
  gather: (context) => context.chats(),
  evaluate: (chats) => groupDuplicates(chats).flatMap(checkGroup),
};
