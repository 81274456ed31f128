import { type Author, soloChat } from '../../client/solo-chat.ts';
import type { Output } from '../../protocol/operations/index.ts';

export interface Carried {
  agent: Output<'draft'>['outsiders'][number];
  channel: string;
}

/** Finds the agents that a message mentions from outside its DM or Solo chat, and the Solo chat to reach each in. */
export async function asksToCarry(
  author: Author,
  { outsiders }: Pick<Output<'draft'>, 'outsiders'>,
): Promise<Carried[]> {
  const forwarded: Carried[] = [];
  for (const agent of outsiders.filter(({ type }) => type === 'agent')) {
    forwarded.push({ agent, channel: await soloChat(author, agent) });
  }
  return forwarded;
}
