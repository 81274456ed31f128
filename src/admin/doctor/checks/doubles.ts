// A chat that is listed twice gets half of its messages under a name that nobody reads.
import type { ChatRecord } from '../../../home/chats.ts';
import { isSame } from '../../../host/runtimes/process/process-table.ts';
import { type Check, type Finding, warning } from '../check.ts';

export type Listed = Pick<ChatRecord, 'session' | 'name' | 'harness' | 'keys' | 'process' | 'joinedAt'>;

function areOne(a: Listed, b: Listed): boolean {
  if (a.keys.some((key) => b.keys.includes(key))) return true;
  // Codex runs all its chats in one process.
  if (a.harness === 'codex' || b.harness === 'codex') return false;
  return a.process !== null && b.process !== null && isSame(a.process, b.process);
}

/** Those that are one, also by way of a third. */
function groupsOf(chats: Listed[]): Listed[][] {
  let groups: Listed[][] = [];
  for (const chat of chats) {
    const own = groups.filter((group) => group.some((other) => areOne(chat, other)));
    groups = [...groups.filter((group) => !own.includes(group)), [...own.flat(), chat]];
  }
  return groups;
}

/** The one that its harness's hook joined, else the oldest. */
const keptFirst = (a: Listed, b: Listed): number =>
  Number(a.harness === null) - Number(b.harness === null) || a.joinedAt - b.joinedAt;

const label = ({ name, session }: Listed): string => `${name} (${session})`;

function judgeGroup(group: Listed[]): Finding[] {
  const [kept, ...doubles] = group.toSorted(keptFirst);
  if (!kept || doubles.length === 0) return [];
  const others = doubles.map(label).join(' and ');
  const message = `${label(kept)} is also listed as ${others}, so it does not hear of all its messages.`;
  const what = `${others} into ${label(kept)}, with their channels and unread messages`;
  const order = { type: 'merge', session: kept.session, doubles: doubles.map(({ session }) => session) } as const;
  const repair = { plan: `merge ${what}`, done: `Merged ${what}.`, order };
  return [{ ...warning('chat.double', message, 'Run `wilco doctor --fix`.'), repair }];
}

export const doubles: Check<Listed[]> = {
  name: 'doubles',
  gather: (scene) => scene.chats(),
  judge: (chats) => groupsOf(chats).flatMap(judgeGroup),
};
