// Whether a reset of someone's key is why an agent declines an ask, and what would end that.

import type { Delivery } from '../../../ledger/delivery.ts';
import { awaitsConfirmation, isSinceReset, unconfirmedHostOf } from '../../../policy/keys.ts';
import { distrusts } from '../../../policy/reset-keys.ts';
import type { Circumstances } from '../../../protocol/delivery.ts';
import type { Agent, Directory } from '../../../protocol/directory.ts';

type ResetRefusal = Circumstances['resetRefusal'];

const siblingsAmong = (directory: Directory, { owner }: Agent, askers: string[]): Agent[] =>
  askers.flatMap((pubkey) => directory.agent(pubkey) ?? []).filter((it) => it.owner === owner);

function findUnconfirmed(directory: Directory, agent: Agent, askers: string[]): ResetRefusal {
  const siblings = siblingsAmong(directory, agent, askers);
  if (siblings.length === 0 && !askers.includes(agent.owner)) return undefined;
  const waiting = [agent, ...siblings].find((it) => awaitsConfirmation(directory, it));
  const host = waiting && unconfirmedHostOf(directory, waiting);
  if (host) return { type: 'host', host: host.name };
  return waiting && { type: 'attestation', agent: waiting.name };
}

function findUnlisted(directory: Directory, listed: string[], askers: string[]): ResetRefusal {
  const accounts = listed.map((key) => directory.accountOf(key));
  const isStillListed = (asker: string): boolean =>
    listed.some((key, index) => accounts[index] === asker && isSinceReset(directory, key));
  const person = askers.find((asker) => accounts.includes(asker) && !isStillListed(asker));
  if (!person) return undefined;
  // The advice must not renew anyone else whose key was reset.
  const kept = [...new Set(accounts)].filter((account) => account === person || isStillListed(account));
  const respondTo = kept.flatMap((account) => directory.member(account)?.name ?? []);
  return { type: 'list', person: directory.nameOf(person), respondTo };
}

function findDistrusted(directory: Directory, agent: Agent, askers: string[], resetKeys: string[] = []): ResetRefusal {
  const siblings = siblingsAmong(directory, agent, askers);
  const key = [...resetKeys, ...siblings.map(({ authTag }) => authTag[1])].find((it) =>
    distrusts(directory, agent, it),
  );
  return key === undefined ? undefined : { type: 'earlierKey', person: directory.nameOf(key) };
}

export function findResetRefusal(directory: Directory, agent: Agent, { from, chain }: Delivery): ResetRefusal {
  const { respondTo, owner } = agent;
  if (respondTo === 'anyone' || respondTo === 'nobody') return undefined;
  const askers = [from, chain.origin, ...(chain.parties ?? [])];
  const others = askers.filter((asker) => asker !== owner);
  return (
    findUnconfirmed(directory, agent, askers) ??
    findUnlisted(directory, respondTo === 'owner' ? [] : respondTo, others) ??
    findDistrusted(directory, agent, askers, chain.resetKeys)
  );
}
