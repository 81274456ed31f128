// Signs and publishes events for a process that acts as one of the host's agents.

import { type Author, destinationFor } from '../../client/solo-chat.ts';
import type { Sent, Wilco } from '../../client/wilco.ts';
import { maySignForAgent, needsReadAccess, originsToAdd } from '../../policy/agent-proxy.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { type Tag, type Template, tagValue } from '../../protocol/event.ts';
import { fileTags, readFiles } from '../../protocol/files.ts';
import { Kind } from '../../protocol/kinds.ts';
import { encodeMessageTags, type MessageTags, readMessageTags, readReply } from '../../protocol/message-tags.ts';
import { message } from '../../protocol/templates.ts';
import { findAsksToForward } from '../answers/forwarded-asks.ts';
import type { Caller } from './caller.ts';

const withTags = (template: Template, tags: Tag[]): Template => ({ ...template, tags: [...template.tags, ...tags] });

function requireChannel(template: Template): string {
  const channel = tagValue(template, 'h');
  if (channel) return channel;
  throw new WilcoError('user_error', 'The event names no channel. Add an "h" tag with the channel id.');
}

const HOST_ONLY_TAGS = ['turn', 'cause', 'prompt'];

/** Only the host may say which work a message comes from, because that sets which chain its asks join. */
function withMessageTags(template: Template, messageTags: MessageTags): Template {
  const tags = template.tags.filter(([name = '']) => !HOST_ONLY_TAGS.includes(name));
  return withTags({ ...template, tags }, encodeMessageTags(messageTags));
}

function withHostMarks(caller: Caller, template: Template): Template {
  const reply = readReply(template);
  return withMessageTags(template, caller.messageTags(reply?.root ?? reply?.parent));
}

/** Forwarded asks are posted first, so that an answer that makes one counts as progress. */
async function post(author: Author, template: Template, key: string): Promise<Sent> {
  const { wilco } = author;
  const { content: text } = template;
  const draft = await wilco.call('draft', { channel: requireChannel(template), text, aside: true });
  // The relay will refuse this message, so none of its asks should be forwarded.
  const breaksDmRule = destinationFor(author, draft.channel) === 'solo';
  const forwarded = breaksDmRule ? [] : await findAsksToForward(author, draft);

  const { turn, cause, prompt, within } = readMessageTags(template);
  const deliveries: Sent['deliveries'] = [];
  for (const { agent, channel } of forwarded) {
    const ask = message(text, [
      ['h', channel],
      ['p', agent.pubkey],
      ...encodeMessageTags({ turn, cause, prompt, within, aside: true }),
      ...fileTags(readFiles(template)),
    ]);
    deliveries.push(...(await wilco.publish(ask, `${key}-${agent.pubkey.slice(0, 16)}`)).deliveries);
  }
  const sent = await wilco.publish(template, key);
  const isObsolete = (warning: string): boolean => forwarded.some(({ agent }) => agent.warning === warning);
  return {
    ...sent,
    deliveries: [...sent.deliveries, ...deliveries],
    warnings: sent.warnings.filter((warning) => !isObsolete(warning)),
  };
}

/** Throws unless the turn may read the channel that this event would change. */
export async function checkMayManage(reader: Wilco, template: Template): Promise<void> {
  if (!needsReadAccess(template.kind)) return;
  await reader.call('messages.list', { channel: requireChannel(template), limit: 1 });
}

export async function publishForCaller(caller: Caller, author: Author, template: Template, key: string): Promise<Sent> {
  const { kind } = template;
  if (!maySignForAgent(kind)) {
    throw new WilcoError(
      'auth_error',
      `An agent cannot publish events of kind ${kind} through its host. Ask your owner to do it.`,
    );
  }
  if (kind === Kind.message) return post(author, await caller.decorateMessage(withHostMarks(caller, template)), key);
  if (kind === Kind.edit) return author.wilco.publish(withHostMarks(caller, template), key);
  // A reaction can trigger a workflow, which must then be external too.
  if (kind === Kind.reaction && caller.external)
    return author.wilco.publish(withMessageTags(template, { cause: caller.external.delivery }), key);
  const members = originsToAdd(template, caller.origins).map((pubkey) => ['p', pubkey]);
  return author.wilco.publish(withTags(template, members), key);
}
