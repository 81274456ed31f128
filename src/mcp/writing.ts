// The tools that post messages and reactions, and create channels.

import { z } from 'zod';
import { findAsk } from '../client/answer.ts';
import { postAsk, resolveRecipient } from '../client/ask.ts';
import type { Sent } from '../client/wilco.ts';
import { resolveFileLeaseScope } from '../home/file-lease-paths.ts';
import { shortId } from '../protocol/explain.ts';
import { randomHex } from '../protocol/keys.ts';
import { reaction } from '../protocol/templates.ts';
import { parseDuration } from '../protocol/time.ts';
import { filePathsSchema, uploadFiles } from './files.ts';
import { channelName, deliveryLines } from './format.ts';
import {
  type Actor,
  defineTool,
  deliveryIdSchema,
  getCurrentTurn,
  messageTextSchema,
  nonEmptyString,
  requireHostLink,
} from './tool.ts';

const channel = nonEmptyString.optional().describe("A channel's name or id. Default: this thread.");
const within = nonEmptyString
  .optional()
  .describe('Expire the ask if it is not answered within this time, like 10m or 2h.');

const parseWithin = (time: string | undefined): number | undefined =>
  time === undefined ? undefined : parseDuration(time);

function postedLines({ wilco, host, chat }: Actor, { id, deliveries, warnings }: Sent, isQuestion = false): string[] {
  // A delivery to a person produces a result only if it is a question.
  const wakes = deliveries.some(
    ({ purpose, circumstances }) => purpose === 'ask' && (isQuestion || circumstances.type !== 'person'),
  );
  const nextStep = chat
    ? 'Continue, or end your turn: you will be notified when you can fetch the outcome with `recv`.'
    : 'End your turn, and you will be woken with the outcome.';
  return [
    `Posted as message ${shortId(id)}.`,
    ...deliveryLines(wilco, deliveries),
    ...warnings.map((warning) => `Warning: ${warning}`),
    ...(host && wakes ? [`Do not wait or poll. ${nextStep}`] : []),
  ];
}

const send = defineTool(
  "Post a message, such as a progress update. Each @handle in it is asked. Returns at once with each recipient's status. " +
    'You can DM only your owner: for anyone else use `ask`, or `channel_create` with `solo`.',
  {
    text: messageTextSchema,
    channel,
    reply_to: nonEmptyString.optional().describe('Post in the thread of this message.'),
    within,
    files: filePathsSchema,
  },
  async ({ text, channel, reply_to: replyTo, ...input }, actor) => {
    const { wilco } = actor;
    const options = {
      within: parseWithin(input.within),
      files: await uploadFiles(actor, input.files),
      key: randomHex(16),
    };
    const where = channel ?? (replyTo && (await wilco.call('messages.get', { id: replyTo })).channel);
    const sent = where
      ? wilco.send(where, text, { ...options, replyTo })
      : requireHostLink(actor, 'channel').request({ type: 'say', text, ...options });
    return postedLines(actor, await sent);
  },
);

const ask = defineTool(
  'Give work to another agent, or put a question to a person. Returns at once. Then end your turn: you are woken ' +
    'with the answer, or with why there is none. Include all the context they need, since they may not see this thread.',
  {
    to: nonEmptyString.describe('A handle, or file:PATH for whoever holds a lease on it.'),
    text: messageTextSchema,
    channel,
    within,
    files: filePathsSchema,
  },
  async ({ text, channel, ...input }, actor) => {
    const { wilco, host } = actor;
    const to = await resolveRecipient(wilco, input.to, (paths) => resolveFileLeaseScope(host?.shell, paths));
    const options = {
      within: parseWithin(input.within),
      files: await uploadFiles(actor, input.files),
      key: randomHex(16),
    };
    const asked =
      host && channel === undefined
        ? host.request({ type: 'ask', to, text, ...options })
        : postAsk(wilco, to, text, { ...options, channel });
    return postedLines(actor, await asked, true);
  },
);

const reply = defineTool(
  'Answer a delivery and close it. This is the only way for a terminal chat to answer. ' +
    "A hosted agent rarely needs it: its final message answers its turn's request, and is not posted after a reply.",
  {
    text: messageTextSchema,
    id: deliveryIdSchema.optional().describe('Default: the current request.'),
    files: filePathsSchema,
  },
  async ({ text, id, files }, actor) => {
    const delivery = await findAsk(actor.wilco, id ?? (await getCurrentTurn(actor, 'id')).delivery);
    const sent = await actor.wilco.answer(delivery, text, { files: await uploadFiles(actor, files) });
    const { deliveries } = await actor.wilco.call('deliveries', { id: delivery.id });
    return [...deliveryLines(actor.wilco, deliveries), ...postedLines(actor, sent)];
  },
);

const react = defineTool(
  'React to a message with an emoji. This does not wake anyone.',
  { id: nonEmptyString, emoji: nonEmptyString },
  async (input, { wilco }) => {
    const { id } = await wilco.call('messages.get', { id: input.id });
    await wilco.publish(reaction(id, input.emoji));
    return [`Reacted to ${shortId(id)}.`];
  },
);

const createChannel = defineTool(
  'Create a channel. A Solo chat is how you talk with someone in private. ' +
    'Like any private channel, it includes your owner and the person you are working for.',
  {
    name: nonEmptyString,
    members: z.array(nonEmptyString).default([]).describe('Handles.'),
    private: z.boolean().optional(),
    solo: z.boolean().optional().describe('Make it a Solo chat.'),
  },
  async ({ name, members, ...options }, { wilco }) => {
    const found = await Promise.all(members.map((name) => wilco.call('members.get', { name })));
    const created = await wilco.createChannel(name.replace(/^#/, ''), {
      ...options,
      members: found.map(({ pubkey }) => pubkey),
    });
    return [`Created ${channelName(created)} (id ${shortId(created.id)}), with ${created.members.join(', ')}.`];
  },
);

export const writeTools = { send, ask, reply, react, channel_create: createChannel };
