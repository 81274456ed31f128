// An agent that cannot work is news for its owner even when nothing waits for it.
import type { Presence } from '../../../ledger/presence.ts';
import type { Agent } from '../../../protocol/directory.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { HOUR } from '../../../protocol/time.ts';
import type { Desk } from '../../core/transaction.ts';
import { foundDm } from '../channels/dms.ts';

/** An agent that is tried again and fails again is no news. */
const QUIET_FOR = 6 * HOUR;

/** Lets the next failure be news again. */
export function noteRecovery({ facts }: Desk, agent: string): void {
  if (facts.paces.get(`${agent}:alert`)) facts.paces.remove(`${agent}:alert`);
}

/** The notice goes to their DM, the one place where the runtime's own words are for the owner alone. */
export function alertOwner(desk: Desk, { pubkey, owner, name }: Agent, { hold, detail }: Presence): void {
  if (hold !== 'crashed' && hold !== 'login') return;
  const id = `${pubkey}:alert`;
  if (desk.facts.paces.get(id)?.uses.some((at) => at > desk.now - QUIET_FOR)) return;
  desk.facts.paces.put({ id, uses: [desk.now] });

  const news =
    hold === 'crashed'
      ? `@${name} has crashed, and is now tried again at a slow pace. \`wilco agents logs ${name}\` has more, and \`wilco agents restart ${name}\` tries now.`
      : `@${name} needs a new login. Its work is held, and goes on by itself afterwards.`;
  const quoted = (detail ?? '').split('\n').map((line) => `    ${line}`);
  const channel = foundDm(desk, owner, [pubkey], `${id}:${desk.now}`).id;
  const tags = [
    ['h', channel],
    ['p', owner],
    ['notice', hold],
    // Or the same news twice in one second would have the same id.
    ['seq', String(desk.facts.head + 1)],
  ];
  const event = desk.unsigned({ kind: Kind.message, tags, content: [news, '', ...quoted].join('\n') });
  desk.facts.append({ event, channel, thread: event.id });
}
