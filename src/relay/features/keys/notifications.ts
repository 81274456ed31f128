// Tells a person of each change to their keys, since a thief may have made it.
import { howToGetResetLink } from '../../../policy/not-admitted.ts';
import type { Person } from '../../../protocol/directory.ts';
import type { KeyChange } from '../../../protocol/key-history.ts';
import type { Transaction } from '../../core/transaction.ts';
import { enqueueNotification } from '../notifiers/queue.ts';

const CAUSES: Record<KeyChange['type'], (getReset: string) => string> = {
  rotate: (getReset) => `has a new key. If this was not you, log in with your recovery code, or ${getReset}.`,
  recover: (getReset) => `has a new key, by its recovery code. If this was not you, ${getReset}.`,
  addRecovery: (getReset) =>
    `has a new recovery code. If this was not you, log in with your earlier code now, or ${getReset}.`,
  reset: () => 'has a new key, by a reset link. If this was not you, tell whoever runs the relay.',
};

export function notifyOfChange(tx: Transaction, person: Person, { type, key }: KeyChange): void {
  const { pubkey, name } = person;
  const cause = CAUSES[type](howToGetResetLink(person));
  // Each change is its own topic, so that the push for one never delays or hides the next.
  const notification = { topic: key, subject: `@${name}`, cause, message: null, about: null };
  enqueueNotification(tx, pubkey, key, { type: 'key', ...notification });
}
