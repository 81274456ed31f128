// What a token may do: ask the agents that it names, and follow its own asks. Whatever is not listed here is refused.
import { type Directory, isChat, type Member } from '../protocol/directory.ts';
import { Refusal } from '../protocol/errors.ts';
import { isLive, type Token } from '../protocol/tokens.ts';
import type { Act, ReadAct } from './act.ts';
import { checkChannelAct } from './channel-rules.ts';
import { allowOnly, firstRefusal, type PolicyResult, tokenLimit } from './refusals.ts';
import { acceptsWorkFrom, accessOf } from './wake.ts';

/** Refuses a revoked or expired token, and passes any other key. The gate has no clock, so every request passes this too. */
export function checkTokenIsLive(directory: Directory, key: string, now: number): PolicyResult {
  const token = directory.token(key);
  if (!token || isLive(token, now)) return null;
  const ended = token.removed ? 'was revoked' : `expired on ${new Date(token.expiresAt).toISOString().slice(0, 10)}`;
  return new Refusal('restricted', `the token ${token.name} ${ended}`, 'Make a new one with `wilco tokens create`.');
}

function checkPost(directory: Directory, token: Token, channel: string): PolicyResult {
  const owner = directory.member(token.owner);
  if (!owner || !Object.values(token.channels).includes(channel)) return tokenLimit();
  if (!checkChannelAct(directory, owner, { type: 'post', channel })) return null;
  return new Refusal(
    'restricted',
    `the Solo chat for this token's asks is archived or deleted, or ${owner.name} can no longer post in it`,
    'Restore the chat, or make a new token with `wilco tokens create`.',
  );
}

export function checkTokenAct(directory: Directory, token: Token, act: Act): PolicyResult {
  if (token.removed) return tokenLimit();
  if (act.type === 'post') return checkPost(directory, token, act.channel);
  const cancelsOwnAsk = act.type === 'steer' && act.verb === 'cancel' && act.delivery.from === token.pubkey;
  return cancelsOwnAsk || act.type === 'upload' ? null : tokenLimit();
}

export function checkTokenRead(token: Token, act: ReadAct): PolicyResult {
  const isOwnFile = act.type === 'readFile' && (act.isInOwnAsk || act.uploaders.includes(token.pubkey));
  return !token.removed && (act.type === 'readOwn' || isOwnFile) ? null : tokenLimit();
}

function checkAskable(directory: Directory, creator: Member, pubkey: string): PolicyResult {
  const agent = directory.agent(pubkey);
  if (!agent) return new Refusal('invalid', `${directory.displayNameOf(pubkey)} is not an agent in this workspace`);
  // A chat is one conversation, so its answer could quote all that its person has said there.
  if (isChat(agent)) return new Refusal('invalid', `${agent.name} is a terminal chat, which a token cannot ask`);
  if (acceptsWorkFrom(accessOf(directory, agent), { pubkey: creator.pubkey, owner: null })) return null;
  return new Refusal(
    'restricted',
    `${agent.name} does not accept work from you, so your token cannot ask it`,
    `Its owner can change that with \`wilco agents edit ${agent.name} --respond-to\`.`,
  );
}

export const checkCreateToken = (directory: Directory, actor: Member, agents: string[]): PolicyResult =>
  allowOnly(actor.type === 'person', 'a person can create a token') ??
  firstRefusal(agents, (agent) => checkAskable(directory, actor, agent));

/** The directory without the members that a token has nothing to do with, for the turns that it starts. */
export function directoryForToken(directory: Directory, token: Token, agent: string): Directory {
  const agents = [agent, ...Object.keys(token.channels)].flatMap((pubkey) => directory.agent(pubkey) ?? []);
  const known = new Set([token.pubkey, token.owner, ...agents.flatMap((it) => [it.pubkey, it.owner, ...it.hosts])]);
  const identities = [...known].flatMap((pubkey) => directory.identities.get(pubkey) ?? []);
  return directory.withOnlyIdentities(identities);
}
