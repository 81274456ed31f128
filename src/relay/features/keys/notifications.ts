// Tells a person of each change to their keys, since a thief may have made it.
import type { Person } from '../../../protocol/directory.ts';
import type { KeyChange } from '../../../protocol/key-history.ts';
import type { Transaction } from '../../core/transaction.ts';
import { enqueueNotification } from '../notifiers/queue.ts';

const CAUSES: Record<KeyChange['type'], string> = {
  rotate: 'has a new key. If this was not you, log in with your recovery code, or ask an admin for a reset link.',
  recover: 'has a new key, by its recovery code. If this was not you, ask an admin for a reset link.',
  addRecovery:
    'has a new recovery code. If this was not you, log in with your earlier code now, or ask an admin for a reset link.',
  reset: "has a new key, by a reset link. If this was not you, tell the workspace's owner.",
};

export function notifyOfChange(tx: Transaction, { pubkey, name }: Person, { type, key }: KeyChange): void {
  // Each change is its own topic, so that the push for one never delays or hides the next.
  const notification = { topic: key, subject: `@${name}`, cause: CAUSES[type], message: null, about: null };
  enqueueNotification(tx, pubkey, key, { type: 'key', ...notification });
}
