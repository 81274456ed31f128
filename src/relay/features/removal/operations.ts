// Shows what would go with a person. What is in a channel that the caller may not read is only counted.
import { mayReadChannel } from '../../../policy/read.ts';
import { hasLeft, type Person } from '../../../protocol/directory.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { findMember } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { inviteView } from '../members/invites.ts';
import { loadTaskViews } from '../tasks/lists.ts';
import { recordsOwnedBy } from './belongings.ts';

function findRemovablePerson(tx: Transaction, caller: string, name: string): Person {
  const member = findMember(tx.directory, name);
  if (member.type === 'agent')
    throw new WilcoError('user_error', `${member.name} is an agent. Run \`wilco agents remove ${member.name}\`.`);
  tx.authorize(caller, { type: 'removePerson', target: member.pubkey });
  return member;
}

const namesOf = (all: Array<{ name: string }>): string[] => all.map(({ name }) => name).sort();

export const removalHandlers: OperationHandlers<'members.belongings'> = {
  async 'members.belongings'(call, { name }) {
    const { node, caller } = call;
    const { tasks, hiddenWorkflows, ...listed } = await node.store.read(caller, { type: 'readMembers' }, (tx) => {
      const { data, directory } = tx;
      const person = findRemovablePerson(tx, caller, name);
      const { workflows, links, branches } = recordsOwnedBy(tx, person);
      const live = workflows.filter(
        ({ channel, event }) => directory.channel(channel) && directory.member(directory.accountOf(event.pubkey)),
      );
      const readable = live.filter(({ channel }) => mayReadChannel(directory, caller, channel));
      return {
        agents: namesOf(directory.agents().filter((agent) => agent.owner === person.pubkey && !hasLeft(agent))),
        hosts: namesOf(directory.hostsOf(person.pubkey)),
        workflows: readable.map(({ id, definition }) => ({ id, name: definition.name })),
        hiddenWorkflows: live.length - readable.length,
        tokens: namesOf(directory.tokensOf(person.pubkey)),
        invites: links.filter(({ type }) => type === 'invite').map((link) => inviteView(tx, link)),
        tasks: [...new Set(branches.map(({ task }) => task))].flatMap((id) => data.tasks.get(id) ?? []),
      };
    });
    const visible = await loadTaskViews(call, tasks);
    return {
      ...listed,
      tasks: visible.map(({ id, title }) => ({ id, title })),
      hidden: { workflows: hiddenWorkflows, tasks: tasks.length - visible.length },
    };
  },
};
