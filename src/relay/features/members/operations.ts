// The operations that read members.
import { hasLeft, type Member } from '../../../protocol/directory.ts';
import { findMember } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { memberView } from './views.ts';

/** Sorts members by name, and leaves out the terminal chats that have ended. */
export const currentMembers = <Listed extends Member>(all: readonly Listed[]): Listed[] =>
  all.filter((member) => !hasLeft(member)).sort((a, b) => a.name.localeCompare(b.name));

export const memberHandlers: OperationHandlers<'who' | 'members.get'> = {
  who: ({ node, caller }) =>
    node.store.read(caller, { type: 'readMembers' }, (tx) =>
      currentMembers(tx.directory.findMembers('person', 'agent')).map((member) => memberView(node, tx, member, caller)),
    ),

  'members.get': ({ node, caller }, { name }) =>
    node.store.read(caller, { type: 'readMembers' }, (tx) =>
      memberView(node, tx, findMember(tx.directory, name), caller),
    ),
};
