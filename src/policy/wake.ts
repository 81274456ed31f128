// Who may give an agent work. The relay and the host both check this, each with its own records.

import { type Agent, confinementsOf, type Directory, type Member } from '../protocol/directory.ts';
import type { Confinement, RespondTo } from '../protocol/shapes.ts';
import { awaitsConfirmation, isSinceReset } from './keys.ts';
import { distrusts } from './reset-keys.ts';

interface Access {
  /** Null while the agent does not obey its owner's key. */
  owner: string | null;
  respondTo: RespondTo;
}

/** Whom an agent accepts work from, as accounts. A key that was trusted before its account's reset no longer counts. */
export function accessOf(directory: Directory, agent: Agent): Access {
  const { owner, respondTo } = agent;
  return {
    owner: awaitsConfirmation(directory, agent) ? null : owner,
    respondTo: Array.isArray(respondTo)
      ? [...new Set(respondTo.flatMap((key) => (isSinceReset(directory, key) ? directory.accountOf(key) : [])))]
      : respondTo,
  };
}

/** Whether an agent accepts work from one person or agent. */
export function acceptsWorkFrom(agent: Access, asker: { pubkey: string; owner: string | null }): boolean {
  const { respondTo, owner } = agent;
  if (respondTo === 'anyone' || respondTo === 'nobody') return respondTo === 'anyone';
  const isOwners = owner !== null && (asker.pubkey === owner || asker.owner === owner);
  return isOwners || (respondTo !== 'owner' && respondTo.includes(asker.pubkey));
}

/** An agent that may do anything unasked would be a way out of a sandbox, so its owner must name who may use it. */
export const refusesSandboxed = (agent: { confinement?: Confinement; respondTo: RespondTo }, asker: string): boolean =>
  agent.confinement === 'unrestricted' && !(Array.isArray(agent.respondTo) && agent.respondTo.includes(asker));

interface Askers {
  from: string;
  origin: string;
  parties?: string[];
  resetKeys?: string[];
}

/** The sandboxed agents behind an ask that its recipient refuses: its author, or a workflow's author or trigger. */
export function refusedSandboxedAskers(directory: Directory, agent: Agent, { from, parties = [] }: Askers): string[] {
  const isRefused = (pubkey: string): boolean =>
    confinementsOf(agent).some((confinement) => refusesSandboxed({ confinement, respondTo: agent.respondTo }, pubkey));
  const isSandboxed = (pubkey: string): boolean => {
    const asker = directory.agent(pubkey);
    return asker !== undefined && confinementsOf(asker).includes('sandboxed');
  };
  return [...new Set([from, ...parties])].filter((pubkey) => isRefused(pubkey) && isSandboxed(pubkey));
}

/** The person whose rights over an agent an asker shares. A host reports its own confirmation, so that is not enough. */
function trustedOwnerOf(directory: Directory, agent: Agent, asker: Member): string | null {
  if (asker.type !== 'agent' || awaitsConfirmation(directory, asker)) return null;
  return distrusts(directory, agent, asker.authTag[1]) ? null : asker.owner;
}

/** Both the author and the origin must pass. Otherwise anyone could reach an agent through a more open agent. */
export function acceptsAllAskers(directory: Directory, agent: Agent, ask: Askers): boolean {
  if (agent.respondTo !== 'anyone' && ask.resetKeys?.some((key) => distrusts(directory, agent, key))) return false;
  return [ask.from, ask.origin, ...(ask.parties ?? [])].every((pubkey) => {
    // A token's owner is the origin, so the agent must accept them too.
    const token = directory.token(pubkey);
    if (token) return !token.removed && agent.pubkey in token.channels;
    const asker = directory.member(pubkey);
    if (!asker) return false;
    return acceptsWorkFrom(accessOf(directory, agent), { pubkey, owner: trustedOwnerOf(directory, agent, asker) });
  });
}

export const mayWake = (directory: Directory, agent: Agent, ask: Askers): boolean =>
  acceptsAllAskers(directory, agent, ask) && refusedSandboxedAskers(directory, agent, ask).length === 0;
