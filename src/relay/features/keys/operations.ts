// Reading a key history, and the changes that a person signs: a rotation, a recovery and a new recovery code.

import { checkKeyChange } from '../../../policy/key-changes.ts';
import { awaitsConfirmation, recoveryCodeEnded } from '../../../policy/keys.ts';
import { personBehind } from '../../../policy/workflows.ts';
import type { Directory, Person } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { hasValidSignatures, validRecoveryKeys } from '../../../protocol/key-history.ts';
import type { RemainingAccess } from '../../../protocol/operations/keys.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import type { Transaction } from '../../core/transaction.ts';
import { notifiersOf } from '../notifiers/queue.ts';
import { historyOf, recordChange } from './changes.ts';

const AUDIT_TYPES = { rotate: 'key_rotated', recover: 'key_recovered' } as const;

/** The person whose key or recovery key this is. The gate has checked that there is one. */
const personOf = (directory: Directory, key: string): Person => directory.member(directory.holderOf(key)) as Person;

function remainingAccess(tx: Transaction, account: string): RemainingAccess {
  const { data, directory } = tx;
  const outside = directory.agents().filter(({ owner, hosts }) => owner === account && hosts.length === 0);
  const workflows = data.workflows
    .where('state', 'saved')
    .filter(({ event }) => personBehind(directory, event.pubkey) === account);
  return {
    hosts: directory.hostsOf(account).map((host) => ({
      name: host.name,
      pubkey: host.pubkey,
      awaitsConfirmation: awaitsConfirmation(directory, host),
    })),
    outsideAgents: outside.map((it) => ({ name: it.name, awaitsConfirmation: awaitsConfirmation(directory, it) })),
    notifiers: notifiersOf(tx, account).length,
    workflows: workflows.map(({ id, definition }) => ({
      id,
      name: definition.name,
      hasWebhook: definition.trigger.on === 'webhook',
    })),
  };
}

export const keyHandlers: OperationHandlers<`keys.${'get' | 'change' | 'remainingAccess'}`> = {
  'keys.get'({ node, caller, key }) {
    const { store, pubkey: workspace } = node;
    const agent = store.directory.agent(caller);
    return store.read(caller, agent ? { type: 'readOwn' } : { type: 'readKeys', key }, ({ directory, now }) => {
      const person = personOf(directory, agent?.owner ?? key);
      const isValid = validRecoveryKeys(directory.keysOf(person.pubkey), now).some(({ pubkey }) => pubkey === key);
      if (directory.isRecoveryKey(key) && !isValid) throw recoveryCodeEnded();
      return {
        name: person.name,
        history: historyOf(workspace, person),
        sealedKeys: (!agent && person.sealedKeys) || [],
      };
    });
  },

  'keys.change'({ node, caller, key }, { change, sealedKeys }) {
    node.rates.take('claim', caller);
    if (change.key !== key || !hasValidSignatures(change))
      throw new Refusal('invalid', 'the change must be signed by both keys, and the request by the new one');
    // If the change has been made, its first reply was lost, and `by` may no longer be a key that counts.
    const isMade = ({ directory }: Transaction): boolean => {
      const holder = directory.member(directory.holderOf(key));
      return (
        holder?.type === 'person' && (holder.keyChanges ?? []).some((it) => it.key === key && it.type === change.type)
      );
    };
    return node.store.write(
      caller,
      (tx) => ({ type: 'changeKey', by: isMade(tx) ? key : change.by }),
      (tx) => {
        const person = personOf(tx.directory, change.by);
        if (isMade(tx)) return { name: person.name };
        const refusal = checkKeyChange(historyOf(tx.relay, person), change, sealedKeys, tx.now);
        if (refusal) throw refusal;
        const party = tx.party(person.pubkey);
        const parties = { actor: party, subject: party };
        tx.audit(
          change.type === 'addRecovery'
            ? { type: 'recovery_code_created', ...parties }
            : { type: AUDIT_TYPES[change.type], ...parties, key },
        );
        recordChange(tx, person, change, sealedKeys);
        return { name: person.name };
      },
    );
  },

  'keys.remainingAccess': ({ node, caller }) =>
    node.store.read(caller, { type: 'readOwn' }, (tx) => remainingAccess(tx, caller)),
};
