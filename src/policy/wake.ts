// Who may give an agent work. The relay and the host both check this, each with its own records.
import { type Agent, type Directory, ownerOf } from '../protocol/directory.ts';

/** Whether an agent accepts work from one person or agent. */
export function acceptsWorkFrom(
  agent: Pick<Agent, 'owner' | 'respondTo'>,
  asker: { pubkey: string; owner: string | null },
): boolean {
  const { respondTo, owner } = agent;
  if (respondTo === 'anyone' || respondTo === 'nobody') return respondTo === 'anyone';
  return asker.pubkey === owner || asker.owner === owner || (respondTo !== 'owner' && respondTo.includes(asker.pubkey));
}

/** Both the author and the origin must pass. Otherwise anyone could reach an agent through a more open agent. */
export const mayWake = (
  directory: Directory,
  agent: Agent,
  ask: { from: string; origin: string; parties?: string[] },
): boolean =>
  [ask.from, ask.origin, ...(ask.parties ?? [])].every((pubkey) => {
    const asker = directory.member(pubkey);
    return asker !== undefined && acceptsWorkFrom(agent, { pubkey, owner: ownerOf(asker) });
  });
