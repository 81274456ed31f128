import { type Author, getOrCreateSoloChat } from '../../client/solo-chat.ts';
import type { Output } from '../../protocol/operations/index.ts';

export interface ForwardedAsk {
  agent: Output<'draft'>['outsiders'][number];
  channel: string;
}

/** Finds the agents that a message mentions from outside its DM or Solo chat, and the Solo chat to reach each in. */
export async function findAsksToForward(
  author: Author,
  { outsiders }: Pick<Output<'draft'>, 'outsiders'>,
): Promise<ForwardedAsk[]> {
  const forwarded: ForwardedAsk[] = [];
  for (const agent of outsiders.filter(({ type }) => type === 'agent')) {
    forwarded.push({ agent, channel: await getOrCreateSoloChat(author, agent) });
  }
  return forwarded;
}
