// Live updates: what has changed for one member. They are for Wilco's own front ends, and may change freely.
import { digest } from './event.ts';
import type { Cursor, Items, ListName, Topic, Update } from './update-schemas.ts';

type Lists = { [Name in ListName]: Items[Name][] };

/** What a client always has loaded. */
export interface LiveState extends Lists {
  cursor: Cursor;
  needs: NonNullable<Update['needs']> | null;
}

export interface ListChange<Item> {
  put: Item[];
  remove: string[] | 'others';
}

type ListRules = {
  [Name in ListName]: { key(item: Items[Name]): string; compare(a: Items[Name], b: Items[Name]): number };
};

const byName = {
  key: ({ pubkey }: Items['members' | 'agents']): string => pubkey,
  compare: (a: { name: string }, b: { name: string }): number => a.name.localeCompare(b.name, 'en'),
};

export const listRules: ListRules = {
  members: byName,
  agents: byName,
  channels: { key: ({ id }) => id, compare: (a, b) => a.createdAt - b.createdAt || (a.id < b.id ? -1 : 1) },
  unread: { key: ({ channel }) => channel, compare: (a, b) => (a.channel < b.channel ? -1 : 1) },
};

export const LIST_NAMES = Object.keys(listRules) as ListName[];

export const digestOfList = <Name extends ListName>(name: Name, items: Items[Name][]): string =>
  digest(JSON.stringify(items.toSorted(listRules[name].compare)));

function applyToList<Name extends ListName>(
  name: Name,
  items: Items[Name][] = [],
  change?: ListChange<Items[Name]>,
): Items[Name][] {
  if (!change) return items;
  const { key, compare } = listRules[name];
  const { put, remove } = change;
  if (remove === 'others') return put.toSorted(compare);
  const replaced = new Set([...remove, ...put.map(key)]);
  return [...items.filter((item) => !replaced.has(key(item))), ...put].sort(compare);
}

/** Whatever the update does not change stays the same object. */
export function apply(state: LiveState | null, update: Update): LiveState {
  return {
    cursor: update.cursor,
    members: applyToList('members', state?.members, update.members),
    agents: applyToList('agents', state?.agents, update.agents),
    channels: applyToList('channels', state?.channels, update.channels),
    unread: applyToList('unread', state?.unread, update.unread),
    needs: update.needs === undefined ? (state?.needs ?? null) : update.needs,
  };
}

/** Whether an update says that something of this topic has changed or, with an id, that this one has. */
export function hasChanged({ changed }: Update, topic: Topic, id?: string): boolean {
  if (changed === 'everything') return true;
  const ids = changed?.[topic];
  return ids !== undefined && (id === undefined || ids.includes(id));
}
