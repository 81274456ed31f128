// Registers a token, with a Solo chat for each agent that it may ask.

import type { Agent } from '../../../protocol/directory.ts';
import { Refusal, WilcoError } from '../../../protocol/errors.ts';
import type { NostrEvent } from '../../../protocol/event.ts';
import { toHandle } from '../../../protocol/handles.ts';
import { limits } from '../../../protocol/limits.ts';
import { SOLO_LABEL } from '../../../protocol/templates.ts';
import { DAY, SECOND } from '../../../protocol/time.ts';
import type { Grant } from '../../../protocol/token-grant.ts';
import { type Token, tokenLabel } from '../../../protocol/tokens.ts';
import { chargeCreation } from '../../core/quotas.ts';
import type { Transaction } from '../../core/transaction.ts';
import { createChannel, derivedChannelId } from '../channels/changes.ts';

/** The client works out the expiry by its own estimate of the relay's clock. */
const MAX_LIFETIME_MS = limits.tokenDays * DAY + limits.authClockSeconds * SECOND;

function checkGrant({ name, agents, expiresAt }: Grant, now: number): void {
  if (toHandle(name, 'ci') !== name) {
    const rule = 'It is written like a handle, with lowercase letters, digits, - and _';
    throw new WilcoError('user_error', `A token cannot have that name. ${rule}. Try "${toHandle(name, 'ci')}".`);
  }
  if (agents.length === 0 || agents.length > limits.tokenAgents)
    throw new WilcoError('user_error', `A token can ask 1 to ${limits.tokenAgents} agents.`);
  if (expiresAt <= now || expiresAt > now + MAX_LIFETIME_MS)
    throw new WilcoError('user_error', `A token must expire in the future, within ${limits.tokenDays} days.`);
}

function checkRoom(tx: Transaction, owner: string, name: string): void {
  chargeCreation(tx, owner, 'access');
  const own = tx.directory.tokensOf(owner);
  if (own.some((token) => token.name === name)) {
    const fix = `Choose another name, or run \`wilco tokens revoke ${name}\` first.`;
    throw new WilcoError('conflict', `You already have a token called ${name}. ${fix}`);
  }
  if (own.length >= limits.tokens) {
    const fix = 'Run `wilco tokens revoke NAME` for one that has expired, or that you no longer use.';
    throw new WilcoError('user_error', `You can have at most ${limits.tokens} tokens. ${fix}`);
  }
}

/** It includes the agent's owner, who must be able to read everything that the agent says. */
function createSoloChat(tx: Transaction, owner: string, grant: Grant, agent: Agent): string {
  const wanted = `${agent.name}+${tokenLabel(tx.directory.nameOf(owner), grant.name)}`;
  // A revoked token of the same name has left its chat behind.
  const sameNameCount = tx.directory.liveChannels().filter(({ name }) => name.replace(/\.\d+$/, '') === wanted).length;
  return createChannel(tx, {
    id: derivedChannelId(tx.secretFor(`token:${grant.pubkey}:${agent.pubkey}`)),
    name: sameNameCount > 0 ? `${wanted}.${sameNameCount + 1}` : wanted,
    private: true,
    labels: [SOLO_LABEL],
    creator: owner,
    token: grant.pubkey,
    members: { [agent.owner]: 'owner', [owner]: 'owner', [agent.pubkey]: 'bot' },
  }).id;
}

/** `event` is the signed form of `grant`. Repeating a call returns the same token. */
export function createToken(tx: Transaction, owner: string, grant: Grant, event: NostrEvent): Token {
  const { pubkey, name, expiresAt } = grant;
  const known = tx.directory.token(pubkey);
  if (known?.grant.id === event.id && !known.removed) return known;
  if (tx.directory.isKnownKey(pubkey)) throw new Refusal('duplicate', 'this workspace has seen that key before');
  checkGrant(grant, tx.now);
  checkRoom(tx, owner, name);

  const agents = grant.agents.flatMap((agent) => tx.directory.agent(agent) ?? []);
  const channels = Object.fromEntries(agents.map((agent) => [agent.pubkey, createSoloChat(tx, owner, grant, agent)]));
  const token: Token = {
    ...{ type: 'token', pubkey, owner, name, channels },
    ...{ grant: event, createdAt: tx.now, expiresAt, removed: false },
  };
  tx.putIdentity(token);
  tx.audit({
    type: 'token_created',
    ...{ actor: tx.party(owner), subject: tx.party(pubkey), owner: tx.party(owner) },
    agents: agents.map((agent) => tx.party(agent.pubkey)),
    expiresAt,
  });
  return token;
}
