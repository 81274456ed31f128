// Answers queries for presence.
import { presenceOf } from '../../../ledger/presence.ts';
import type { Filter, ScopedEvent } from '../../../protocol/filter.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { liveLeases } from '../../core/ledger-store.ts';
import type { RelayNode } from '../../core/node.ts';
import { filterReadable } from '../../core/read-events.ts';

/** Presence is not stored, so the relay creates an event for each author in a filter that asks only for that kind. */
export async function presenceEvents(node: RelayNode, reader: string, filters: Filter[]): Promise<ScopedEvent[]> {
  const subjects = filters.flatMap(({ kinds, authors = [] }) =>
    kinds?.length === 1 && kinds[0] === Kind.presence ? authors : [],
  );
  if (subjects.length === 0) return [];
  const events = await node.store.read(reader, { type: 'readEvents' }, (tx) =>
    [...new Set(subjects.map((key) => tx.directory.accountOf(key)))].flatMap((pubkey) => {
      const member = tx.directory.member(pubkey);
      if (!member) return [];
      const hold =
        member.type === 'agent' && member.hosts.length > 0 ? presenceOf(member, liveLeases(tx.data)).hold : undefined;
      const content = hold === undefined ? node.presences.statusOf(pubkey) : presenceStatusOf(hold);
      return [tx.unsignedEvent({ kind: Kind.presence, tags: [['p', pubkey]], content })];
    }),
  );
  const unsigned = events.map((event) => ({ event, channel: null, audience: null }));
  return filterReadable(node, reader, await node.schnorr.signEphemeral(unsigned));
}

/** A hosted agent is online if a mention would wake it. */
export const presenceStatusOf = (hold: string | null): string =>
  hold === null ? 'online' : hold === 'offline' || hold === 'stopped' ? 'offline' : 'away';
