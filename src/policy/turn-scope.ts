// During a turn, an agent may read only what the turn's origin may read too. Otherwise anyone could make the agent read
// out its owner's private channels.
import type { Delivery } from '../ledger/delivery.ts';
import type { LedgerStore } from '../ledger/ledger-store.ts';
import { workOf } from '../ledger/turns.ts';
import type { Channel, Directory } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import type { TurnScope } from '../protocol/operations/definition.ts';
import { checkExternalWork } from './external.ts';
import { mayReadChannel } from './read.ts';
import type { PolicyResult } from './refusals.ts';
import { directoryForToken } from './tokens.ts';

/** Everyone for whom these deliveries are being worked on. */
export const originsOf = (deliveries: Delivery[]): string[] =>
  deliveries.flatMap(({ chain }) => [chain.origin, ...(chain.parties ?? [])]);

/**
 * Expands an id prefix to a turn's own request, ask or answer. These may be in Solo chats that its origin is not in.
 */
export function findOwnWork(store: LedgerStore, turn: Delivery, prefix: string): string | undefined {
  const work = workOf(store, turn);
  return [work, ...store.causedBy(work.id)]
    .flatMap(({ id, message, answer }) => [id, message, answer ?? message])
    .find((id) => id.startsWith(prefix));
}

export function checkTurnScope(directory: Directory, agent: string, turns: Delivery[], scope: TurnScope): PolicyResult {
  const personOf = (pubkey: string): string => directory.agent(pubkey)?.owner ?? pubkey;
  if (scope !== 'ownerOnly') return null;
  return originsOf(turns).some((origin) => personOf(origin) !== personOf(agent))
    ? new Refusal('restricted', 'an agent can use its memory only in work that its owner started')
    : checkExternalWork(turns, 'memory');
}

/** The directory without the channels that these turns may not read. A token's turn also sees few of the members. */
export function directoryInTurns(directory: Directory, agent: string, turns: Delivery[], scope: TurnScope): Directory {
  const origins = originsOf(turns);
  const ownersDm =
    scope === 'replyChannels' ? directory.dm([agent, directory.agent(agent)?.owner ?? agent]) : undefined;
  const writable = scope === 'replyChannels' ? turns.map(({ session }) => session.channel) : [];
  const isShared = ({ id, deleted }: Channel): boolean =>
    !deleted && origins.every((origin) => mayReadChannel(directory, origin, id));
  const tokens = origins.flatMap((origin) => directory.token(origin) ?? []);
  const narrowed = directory.withOnlyChannels(
    (it) => isShared(it) || writable.includes(it.id) || it.id === ownersDm?.id,
  );
  return tokens.reduce((visible, token) => directoryForToken(visible, token, agent), narrowed);
}
