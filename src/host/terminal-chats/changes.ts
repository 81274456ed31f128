// Works out what a join or a rejoin changes in a chat's record.
import type { ChatRecord, PendingJoin } from '../../home/chats.ts';
import { type Autonomy, harnessTitles, lowestAutonomy, MAX_ROOMS } from '../../protocol/terminal-chats.ts';
import { EMPTY_JOIN } from './chat.ts';
import { MAX_HARNESS_AUTONOMY } from './harnesses.ts';

export type ChatChanges = Partial<Pick<ChatRecord, 'name' | 'autonomy' | 'respondTo'> & Omit<PendingJoin, 'insists'>>;

/** A chat has many conversations over time, and only the last few are likely to be resumed. */
const MAX_KEYS = 100;

export const appendKey = (keys: string[], key: string): string[] =>
  [...keys.filter((other) => other !== key), key].slice(-MAX_KEYS);

/** A rejoin can raise the autonomy level, but never lowers it. */
function raiseAutonomy(
  { autonomy, harness }: ChatRecord,
  asked: Autonomy | undefined,
): { autonomy: Autonomy; warnings: string[] } {
  if (asked === undefined) return { autonomy, warnings: [] };
  if (asked < autonomy) {
    const cause = `Its autonomy stays ${autonomy}: a rejoin never lowers it.`;
    return { autonomy, warnings: [`${cause} To lower it, cap a room with \`wilco rooms cap ROOM ${asked}\`.`] };
  }
  const allowed = harness ? lowestAutonomy(asked, MAX_HARNESS_AUTONOMY[harness]) : asked;
  const limit =
    harness && allowed < asked ? [`${harnessTitles[harness]} does not support autonomy above ${allowed}.`] : [];
  return { autonomy: allowed, warnings: limit };
}

/** The fields to update. `pendingJoin` combines these changes with any that the relay has not confirmed yet. */
export function applyChatChanges(
  record: ChatRecord,
  changes: ChatChanges,
): { fields: Partial<ChatRecord>; warnings: string[] } {
  const { name = record.name, respondTo = record.respondTo, joins = [], leaves = [], duplicates = [] } = changes;
  const before = record.pendingJoin ?? EMPTY_JOIN;
  const mergeRooms = (old: string[], added: string[], removed: string[]): string[] =>
    [...new Set([...old.filter((room) => !removed.includes(room)), ...added])].slice(-MAX_ROOMS);
  const pendingJoin: PendingJoin = {
    exactName: before.exactName || changes.name !== undefined,
    joins: mergeRooms(before.joins, joins, leaves),
    leaves: mergeRooms(before.leaves, leaves, joins),
    duplicates: [...before.duplicates, ...duplicates],
  };
  const { autonomy, warnings } = raiseAutonomy(record, changes.autonomy);
  return { fields: { name, respondTo, autonomy, pendingJoin }, warnings };
}
