import type { Author } from '../../client/solo-chat.ts';
import type { HostedAgent } from '../../home/agents.ts';
import type { OwnerKeys } from '../../home/pairing.ts';
import type { RelayLink } from '../link/relay-link.ts';

/** The agent with its full read access, which is needed to find a Solo chat. What it reads stays in the host. */
export const authorOf = (
  link: Pick<RelayLink, 'as'>,
  { name, key }: Pick<HostedAgent, 'name' | 'key'>,
  { current, known }: OwnerKeys,
): Author => ({ name, owner: current, ownerKeys: known, wilco: link.as(key) });
