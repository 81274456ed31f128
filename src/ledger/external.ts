// Finds the external work behind an agent's write, so that nothing that follows from it starts a clean chain.
import type { MessageTags } from '../protocol/message-tags.ts';
import type { Delivery } from './delivery.ts';
import type { LedgerStore } from './ledger-store.ts';
import { workOf } from './turns.ts';

export const isExternal = ({ chain }: Pick<Delivery, 'chain'>): boolean => chain.external !== undefined;

/** An outside agent need not say that it has started, so it may be working on whatever it was sent. */
const isUnderWay = ({ state, purpose, recipientType }: Delivery): boolean =>
  state === 'working' || (state === 'offered' && recipientType === 'outside' && purpose !== 'fyi');

export const workUnderWay = (store: LedgerStore, pubkey: string): Delivery[] =>
  store.isAgent(pubkey) ? store.openTo(pubkey).filter(isUnderWay) : [];

/** The external work that a write's tags name. It may be closed, since a turn can go on after it has answered. */
export function namedExternalWork(store: LedgerStore, author: string, tags: MessageTags): Delivery | undefined {
  const id = tags.turn?.delivery ?? tags.cause;
  const named = id === undefined ? undefined : store.get(id);
  return named?.to === author && isExternal(named) ? workOf(store, named) : undefined;
}

/** The external work that a write may come from. A write that names none may come from any of its author's turns. */
export function findExternalWork(store: LedgerStore, author: string, tags: MessageTags = {}): Delivery | undefined {
  const found = namedExternalWork(store, author, tags) ?? workUnderWay(store, author).find(isExternal);
  return found && workOf(store, found);
}
