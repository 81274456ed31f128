// What the host signs for a process that acts as one of its agents.

import type { Author } from '../../client/solo-chat.ts';
import type { Sent, Wilco } from '../../client/wilco.ts';
import { maySignForAgent, needsReadAccess, originsToAdd } from '../../policy/agent-proxy.ts';
import { destinationOf } from '../../protocol/destination.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { type Tag, type Template, tagValue } from '../../protocol/event.ts';
import { fileTags, readFiles } from '../../protocol/files.ts';
import { Kind } from '../../protocol/kinds.ts';
import { markTags, readMarks, readReply } from '../../protocol/message-tags.ts';
import { message } from '../../protocol/templates.ts';
import { asksToCarry } from '../answers/forwarded-asks.ts';
import type { Caller } from './caller.ts';

const withTags = (template: Template, tags: Tag[]): Template => ({ ...template, tags: [...template.tags, ...tags] });

const STAMPS = ['turn', 'cause', 'prompt'];

/** Only the host says what work a text is from: that decides whose chain its asks join. */
function stamped(caller: Caller, template: Template): Template {
  const reply = readReply(template);
  const tags = template.tags.filter(([name = '']) => !STAMPS.includes(name));
  return withTags({ ...template, tags }, markTags(caller.marks(reply?.root ?? reply?.parent)));
}

/** The carried asks go first, so that an answer which makes one counts as progress. */
async function post(author: Author, template: Template, key: string): Promise<Sent> {
  const { wilco, owner } = author;
  const { content: text } = template;
  const draft = await wilco.call('draft', { channel: tagValue(template, 'h') ?? '', text, aside: true });
  // The relay is about to refuse the message, and then nothing of it should be left.
  const breaksDmRule = destinationOf(draft.channel, wilco.pubkey, owner) === 'solo';
  const carried = breaksDmRule ? [] : await asksToCarry(author, draft);

  const { turn, cause, prompt, within } = readMarks(template);
  const deliveries: Sent['deliveries'] = [];
  for (const { agent, channel } of carried) {
    const ask = message(text, [
      ['h', channel],
      ['p', agent.pubkey],
      ...markTags({ turn, cause, prompt, within, aside: true }),
      ...fileTags(readFiles(template)),
    ]);
    deliveries.push(...(await wilco.publish(ask, `${key}-${agent.pubkey.slice(0, 16)}`)).deliveries);
  }
  const sent = await wilco.publish(template, key);
  const isUntrue = (warning: string): boolean => carried.some(({ agent }) => agent.warning === warning);
  return {
    ...sent,
    deliveries: [...sent.deliveries, ...deliveries],
    warnings: sent.warnings.filter((warning) => !isUntrue(warning)),
  };
}

/** Throws unless the turn may read the channel that this event would change. */
export async function checkMayManage(reader: Wilco, template: Template): Promise<void> {
  if (!needsReadAccess(template.kind)) return;
  await reader.call('messages.list', { channel: tagValue(template, 'h') ?? '', limit: 1 });
}

export async function write(caller: Caller, author: Author, template: Template, key: string): Promise<Sent> {
  const { kind } = template;
  if (!maySignForAgent(kind)) {
    throw new WilcoError('auth_error', `A host signs no event of kind ${kind} for an agent. Ask your owner to do it.`);
  }
  if (kind === Kind.message) return post(author, await caller.complete(stamped(caller, template)), key);
  if (kind === Kind.edit) return author.wilco.publish(stamped(caller, template), key);
  const members = originsToAdd(template, caller.origins).map((pubkey) => ['p', pubkey]);
  return author.wilco.publish(withTags(template, members), key);
}
