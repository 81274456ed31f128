// What a join, or a rejoin, changes in a chat.
import type { ChatRecord, PendingJoin } from '../../home/chats.ts';
import { type Autonomy, harnessTitles, lowest, MOST_ROOMS } from '../../protocol/terminal-chats.ts';
import { NO_CHANGES } from './chat.ts';
import { MOST_AUTONOMY } from './harnesses.ts';

export type Changes = Partial<Pick<ChatRecord, 'name' | 'autonomy' | 'respondTo'> & Omit<PendingJoin, 'insists'>>;

/** A chat goes through many conversations, and only its last few are likely to be resumed. */
const MOST_KEYS = 100;

export const withKey = (keys: string[], key: string): string[] =>
  [...keys.filter((other) => other !== key), key].slice(-MOST_KEYS);

/** A rejoin may raise the level, and never lowers it. */
function raised(
  { autonomy, harness }: ChatRecord,
  asked: Autonomy | undefined,
): { autonomy: Autonomy; warnings: string[] } {
  if (asked === undefined) return { autonomy, warnings: [] };
  if (asked < autonomy) {
    const cause = `Its autonomy stays ${autonomy}: a rejoin never lowers it.`;
    return { autonomy, warnings: [`${cause} A room's cap does: \`wilco rooms cap ROOM ${asked}\`.`] };
  }
  const most = harness ? lowest(asked, MOST_AUTONOMY[harness]) : asked;
  const limit = harness && most < asked ? [`${harnessTitles[harness]} allows no autonomy above ${most}.`] : [];
  return { autonomy: most, warnings: limit };
}

/** The fields to change, with a wish that holds these changes and any that the relay has yet to confirm. */
export function changed(record: ChatRecord, changes: Changes): { fields: Partial<ChatRecord>; warnings: string[] } {
  const { name = record.name, respondTo = record.respondTo, joins = [], leaves = [], duplicates = [] } = changes;
  const before = record.pendingJoin ?? NO_CHANGES;
  const merged = (old: string[], added: string[], undone: string[]): string[] =>
    [...new Set([...old.filter((room) => !undone.includes(room)), ...added])].slice(-MOST_ROOMS);
  const pendingJoin: PendingJoin = {
    exactName: before.exactName || changes.name !== undefined,
    joins: merged(before.joins, joins, leaves),
    leaves: merged(before.leaves, leaves, joins),
    duplicates: [...before.duplicates, ...duplicates],
  };
  const { autonomy, warnings } = raised(record, changes.autonomy);
  return { fields: { name, respondTo, autonomy, pendingJoin }, warnings };
}
