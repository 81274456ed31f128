// Which agent a person means when they mention nobody.
import type { MessagePlace } from '../ledger/answers.ts';
import type { Delivery } from '../ledger/delivery.ts';
import { type Channel, type Directory, isSolo } from '../protocol/directory.ts';

export interface Conversation extends Omit<MessagePlace, 'channel'> {
  channel: Channel;
  /** The channel's open asks to agents, newest first. */
  asks: Delivery[];
  /** The agent that last answered in a thread or a Solo chat. */
  lastToAnswer(threadOrChannel: string): string | undefined;
}

/**
 * The agent that the person replies to, else the one working there, else the last to answer there. An ask that no agent
 * has started counts too, or a follow-up to it would reach nobody.
 */
export function impliedAgent(
  directory: Directory,
  { channel, thread, parent, asks, lastToAnswer }: Conversation,
): string | undefined {
  const working = asks.filter(({ state, hold }) => state === 'working' || hold === 'delegated');
  const isInThread = (delivery: Delivery): boolean => delivery.thread === thread;
  const agents = Object.keys(channel.members).filter((pubkey) => directory.agent(pubkey));
  const inThread = parent
    ? [
        parent.event.pubkey,
        working.find(isInThread)?.to,
        asks.find(({ message }) => message === parent.event.id)?.to,
        lastToAnswer(thread),
        asks.find(isInThread)?.to,
      ]
    : [];
  const inSoloChat = isSolo(channel)
    ? [working[0]?.to, lastToAnswer(channel.id), asks[0]?.to, agents.length === 1 ? agents[0] : undefined]
    : [];
  return [...inThread, ...inSoloChat].find((pubkey) => pubkey !== undefined && directory.agent(pubkey));
}
