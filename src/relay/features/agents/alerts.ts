// Alerts an owner when their agent cannot work, even if nothing is waiting for that agent.
import { needsOwner, type Presence } from '../../../ledger/presence.ts';
import type { Agent } from '../../../protocol/directory.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { HOUR, isWithin } from '../../../protocol/time.ts';
import type { Transaction } from '../../core/transaction.ts';
import { getOrCreateDm } from '../channels/dms.ts';

/** An agent that fails again within this time causes no new alert. */
const ALERT_INTERVAL_MS = 6 * HOUR;

/** Lets the agent's next failure alert its owner again. */
export function resetAlertThrottle({ data }: Transaction, agent: string): void {
  if (data.throttles.get(`${agent}:alert`)) data.throttles.remove(`${agent}:alert`);
}

function formatAlert(name: string, { hold, sandboxFailed }: Presence): string {
  const restart = `\`wilco agents restart ${name}\``;
  if (sandboxFailed)
    return `@${name} runs only in a sandbox, and that cannot start, so its work is held. Follow the steps below, then run ${restart}.`;
  return hold === 'crashed'
    ? `@${name} has crashed, and Wilco now retries it less often. Run \`wilco agents logs ${name}\` to see why, or ${restart} to retry now.`
    : `@${name} needs a new login. Its work is held, and resumes by itself after you log in.`;
}

/** The alert goes to the owner's DM with the agent, the only place where nobody else can read the runtime's error. */
export function alertOwner(tx: Transaction, { pubkey, owner, name }: Agent, presence: Presence): void {
  const { hold, detail } = presence;
  if (!needsOwner(hold)) return;
  const id = `${pubkey}:alert`;
  if (tx.data.throttles.get(id)?.uses.some((at) => isWithin(ALERT_INTERVAL_MS, at, tx.now))) return;
  tx.data.throttles.put({ id, uses: [tx.now] });

  const text = formatAlert(name, presence);
  const quoted = (detail ?? '').split('\n').map((line) => `    ${line}`);
  const channel = getOrCreateDm(tx, owner, [pubkey], `${id}:${tx.now}`).id;
  const tags = [
    ['h', channel],
    ['p', owner],
    ['notice', hold],
    // Otherwise two equal alerts in one second would have the same id.
    ['seq', String(tx.data.head + 1)],
  ];
  const event = tx.unsignedEvent({ kind: Kind.message, tags, content: [text, '', ...quoted].join('\n') });
  tx.data.append({ event, channel, thread: event.id });
}
