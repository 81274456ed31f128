import { type Author, soloChat } from '../../client/solo-chat.ts';
import type { Output } from '../../protocol/operations/index.ts';

export interface Carried {
  agent: Output<'draft'>['outsiders'][number];
  channel: string;
}

/** The agents whom a message mentions from outside its DM or Solo chat, each with the Solo chat that reaches it. */
export async function asksToCarry(
  author: Author,
  { outsiders }: Pick<Output<'draft'>, 'outsiders'>,
): Promise<Carried[]> {
  const carried: Carried[] = [];
  for (const agent of outsiders.filter(({ type }) => type === 'agent')) {
    carried.push({ agent, channel: await soloChat(author, agent) });
  }
  return carried;
}
