// Records a change to a person's keys, and ends all that the old key had signed and that has not been used.
import type { Person } from '../../../protocol/directory.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { KeyChange, KeyHistory, SealedKey } from '../../../protocol/key-history.ts';
import type { Transaction } from '../../core/transaction.ts';
import { republishChannel } from '../channels/changes.ts';
import { appendHiddenDmsEvent } from '../channels/dms.ts';
import { handleFailedCommand } from '../commands/kinds.ts';
import { openLinksBy, revokeLink } from '../members/invites.ts';
import { appendRosterEvent } from '../members/roster.ts';
import { revokeTokensOf } from '../tokens/revoke.ts';
import { notifyOfChange } from './notifications.ts';

export const historyOf = (workspace: string, { pubkey, keyChanges = [] }: Person): KeyHistory => ({
  workspace,
  account: pubkey,
  changes: keyChanges,
});

/** An answer to a question can be waiting for anyone's host, so this looks at every owner's commands. */
function failPendingCommands(tx: Transaction, account: string): void {
  const { data, directory } = tx;
  const owners = new Set([account, ...directory.agents().map(({ owner }) => owner)]);
  for (const command of [...owners].flatMap((owner) => data.commands.where('pending_for', owner))) {
    if (directory.accountOf(command.event.pubkey) !== account) continue;
    const error = 'The key that signed the command was replaced before a host confirmed it. Run the command again.';
    data.commands.put({ ...command, state: 'failed', error });
    handleFailedCommand(tx, command);
  }
}

/** Nostr clients find their channels by key. */
function republishLists(tx: Transaction, account: string): void {
  const channels = tx.directory.findChannels(`member:${account}`, `dmMember:${account}`);
  appendRosterEvent(tx);
  for (const channel of channels) republishChannel(tx, channel);
  if (channels.some(({ hiddenBy }) => hiddenBy.includes(account))) appendHiddenDmsEvent(tx, account);
}

export function recordChange(tx: Transaction, person: Person, change: KeyChange, sealedKeys: SealedKey[] = []): void {
  const { pubkey: account, keyChanges = [] } = person;
  if (tx.directory.isKnownKey(change.key) || change.key === tx.relay)
    throw new WilcoError('conflict', 'This workspace has seen that key before. Use a new one.');
  // Nobody who can sign in after a reset can open the earlier sealed keys.
  const kept = change.type === 'reset' ? [] : (person.sealedKeys ?? []);
  tx.putIdentity({ ...person, keyChanges: [...keyChanges, change], sealedKeys: [...kept, ...sealedKeys] });
  for (const host of tx.directory.hostsOf(account)) tx.hintHost(host.pubkey);
  notifyOfChange(tx, person, change);
  if (change.type === 'addRecovery') return;

  for (const link of openLinksBy(tx, account)) revokeLink(tx, link, account, 'key_change');
  revokeTokensOf(tx, account, account, 'key_change');
  failPendingCommands(tx, account);
  republishLists(tx, account);
}
