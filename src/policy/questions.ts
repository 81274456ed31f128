// Who may see and answer a runtime's question.
import type { Directory, Member } from '../protocol/directory.ts';
import { checkChannelAct } from './channel-rules.ts';
import { mayReadChannel } from './read.ts';
import { allowOnly, type PolicyResult } from './refusals.ts';

/** The fields of a delivery that determine who may answer its questions. */
export interface AskingDelivery {
  to: string;
  channel: string;
  chain: { origin: string };
}

/**
 * The person who began the chain, and the agent's owner. A model writes the question, so the first of them gets it only
 * if they could also get a message from the agent in that channel.
 */
export function answerersOf(directory: Directory, { to, channel, chain: { origin } }: AskingDelivery): string[] {
  const agent = directory.agent(to);
  if (!agent) return [];
  const mayOriginAnswer =
    directory.member(origin)?.type === 'person' &&
    mayReadChannel(directory, origin, channel) &&
    checkChannelAct(directory, agent, { type: 'post', channel }) === null;
  return mayOriginAnswer && origin !== agent.owner ? [origin, agent.owner] : [agent.owner];
}

export function checkAnswerAct(directory: Directory, actor: Member, delivery: AskingDelivery): PolicyResult {
  const answerers = answerersOf(directory, delivery);
  const names = answerers.map((pubkey) => directory.displayNameOf(pubkey)).join(' and ');
  return allowOnly(answerers.includes(actor.pubkey), `${names} can answer this question`);
}
