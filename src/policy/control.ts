// Who may control an agent. The relay and the host both check this, each with its own records.
import type { Action } from '../protocol/control.ts';
import { type Directory, type Member, ownerOf } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import { isWithin, MINUTE, SECOND } from '../protocol/time.ts';
import type { PolicyResult } from './refusals.ts';

const SIBLING_ACTIONS: readonly string[] = ['ping', 'start', 'restart'];

/** The owner may give any command. The owner's other agents may ping, start and restart. */
export const mayCommand = (
  owner: string,
  signer: { pubkey: string; owner: string | null },
  action: Action | 'rotate',
): boolean => signer.pubkey === owner || (signer.owner === owner && SIBLING_ACTIONS.includes(action));

export function checkCommandAct(
  directory: Directory,
  actor: Member,
  { target, action }: { target: string; action: Action | 'rotate' },
): PolicyResult {
  const known = directory.identities.get(target);
  if (known?.type === 'host' && known.replacedBy)
    return new Refusal('invalid', `the key of the host ${known.name} has been replaced`, 'Run the command again.');
  const subject = directory.admitted(target);
  if (!subject || subject.type === 'person')
    return new Refusal('invalid', `${directory.nameOf(target)} is not an agent`);
  const owner = directory.nameOf(subject.owner);
  if (!mayCommand(subject.owner, { pubkey: actor.pubkey, owner: ownerOf(actor) }, action)) {
    const who = SIBLING_ACTIONS.includes(action) ? `${owner} and ${owner}'s agents` : owner;
    return new Refusal('restricted', `only ${who} can give ${subject.name} the command ${action}`);
  }
  if (actor.pubkey === target && action === 'restart') {
    return new Refusal(
      'restricted',
      'an agent cannot restart itself, since that would repeat the turn that asks for it',
    );
  }
  if (actor.type === 'agent' && subject.type === 'agent' && subject.stopped && action !== 'ping') {
    return new Refusal(
      'restricted',
      `${owner} has stopped ${subject.name}`,
      `Only ${owner} can start it again, with \`wilco agents start ${subject.name}\`.`,
    );
  }
  return null;
}

/** How often agents may give one agent each command, so that two agents cannot keep restarting each other. */
const MAX_USES: Partial<Record<Action, number>> = { ping: 30, start: 10, restart: 3 };
const THROTTLE_WINDOW_MS = 5 * MINUTE;

/** Returns the times of an action's recent uses with `now` added, or a refusal if the limit is reached. */
export function throttleCommand(action: Action, uses: number[], now: number): number[] | Refusal {
  const recent = uses.filter((at) => isWithin(THROTTLE_WINDOW_MS, at, now));
  const limit = MAX_USES[action] ?? 0;
  if (recent.length < limit) return [...recent, now];
  const wait = (recent[0] ?? now) + THROTTLE_WINDOW_MS - now;
  const minutes = THROTTLE_WINDOW_MS / MINUTE;
  const fix = `Agents may ${action} an agent ${limit} times in ${minutes} minutes. Its owner has no such limit.`;
  return new Refusal('rate-limited', `quota exceeded; retry in ${Math.ceil(wait / SECOND)}s`, fix, { retryInMs: wait });
}
