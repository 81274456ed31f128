// An agent that cannot work is news for its owner even when nothing waits for it.
import { needsOwner, type Presence } from '../../../ledger/presence.ts';
import type { Agent } from '../../../protocol/directory.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { HOUR } from '../../../protocol/time.ts';
import type { Transaction } from '../../core/transaction.ts';
import { getOrCreateDm } from '../channels/dms.ts';

/** An agent that is tried again and fails again is no news. */
const QUIET_FOR = 6 * HOUR;

/** Lets the next failure be news again. */
export function noteRecovery({ data }: Transaction, agent: string): void {
  if (data.throttles.get(`${agent}:alert`)) data.throttles.remove(`${agent}:alert`);
}

/** The notice goes to their DM, the one place where the runtime's own words are for the owner alone. */
export function alertOwner(tx: Transaction, { pubkey, owner, name }: Agent, { hold, detail }: Presence): void {
  if (!needsOwner(hold)) return;
  const id = `${pubkey}:alert`;
  if (tx.data.throttles.get(id)?.uses.some((at) => at > tx.now - QUIET_FOR)) return;
  tx.data.throttles.put({ id, uses: [tx.now] });

  const news =
    hold === 'crashed'
      ? `@${name} has crashed, and is now tried again at a slow pace. \`wilco agents logs ${name}\` has more, and \`wilco agents restart ${name}\` tries now.`
      : `@${name} needs a new login. Its work is held, and goes on by itself afterwards.`;
  const quoted = (detail ?? '').split('\n').map((line) => `    ${line}`);
  const channel = getOrCreateDm(tx, owner, [pubkey], `${id}:${tx.now}`).id;
  const tags = [
    ['h', channel],
    ['p', owner],
    ['notice', hold],
    // Or the same news twice in one second would have the same id.
    ['seq', String(tx.data.head + 1)],
  ];
  const event = tx.unsignedEvent({ kind: Kind.message, tags, content: [news, '', ...quoted].join('\n') });
  tx.data.append({ event, channel, thread: event.id });
}
