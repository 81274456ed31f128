// The tools that post messages and reactions, and create channels.

import { z } from 'zod';
import { findAsk } from '../client/answer.ts';
import { postAsk, whomToAsk } from '../client/ask.ts';
import type { Sent } from '../client/wilco.ts';
import { leaseScope } from '../home/lease-paths.ts';
import { shortId } from '../protocol/explain.ts';
import { randomHex } from '../protocol/keys.ts';
import { reaction } from '../protocol/templates.ts';
import { parseDuration } from '../protocol/time.ts';
import { attach, paths } from './files.ts';
import { type Actor, anId, hostOf, messageText, tool, turnOf, word } from './tool.ts';
import { channelName, standings } from './words.ts';

const channel = word.optional().describe("A channel's name or id. Default: this thread.");
const within = word.optional().describe('Expire the ask if it is not answered within this time, like 10m or 2h.');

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
    ...standings(wilco, deliveries),
    ...warnings.map((warning) => `Warning: ${warning}`),
    ...(host && wakes ? [`Do not wait or poll. ${nextStep}`] : []),
  ];
}

const send = tool(
  "Post a message, such as a progress update. Each @handle in it is asked. Returns at once with each recipient's status. " +
    'You can DM only your owner: for anyone else use `ask`, or `channel_create` with `solo`.',
  {
    text: messageText,
    channel,
    reply_to: word.optional().describe('Post in the thread of this message.'),
    within,
    files: paths,
  },
  async ({ text, channel, reply_to: replyTo, ...input }, actor) => {
    const { wilco } = actor;
    const options = { within: parseWithin(input.within), files: await attach(actor, input.files), key: randomHex(16) };
    const where = channel ?? (replyTo && (await wilco.call('messages.get', { id: replyTo })).channel);
    const sent = where
      ? wilco.send(where, text, { ...options, replyTo })
      : hostOf(actor, 'channel').request({ type: 'say', text, ...options });
    return postedLines(actor, await sent);
  },
);

const ask = tool(
  'Give work to another agent, or put a question to a person. Returns at once. Then end your turn: you are woken ' +
    'with the answer, or with why there is none. Include all the context they need, since they may not see this thread.',
  {
    to: word.describe('A handle, or file:PATH for whoever holds a lease on it.'),
    text: messageText,
    channel,
    within,
    files: paths,
  },
  async ({ text, channel, ...input }, actor) => {
    const { wilco, host } = actor;
    const to = await whomToAsk(wilco, input.to, (paths) => leaseScope(host?.shell, paths));
    const options = { within: parseWithin(input.within), files: await attach(actor, input.files), key: randomHex(16) };
    const asked =
      host && channel === undefined
        ? host.request({ type: 'ask', to, text, ...options })
        : postAsk(wilco, to, text, { ...options, channel });
    return postedLines(actor, await asked, true);
  },
);

const reply = tool(
  'Answer a delivery and close it. This is the only way for a terminal chat to answer. ' +
    "A hosted agent rarely needs it: its final message answers its turn's request, and is not posted after a reply.",
  { text: messageText, id: anId.optional().describe('Default: the current request.'), files: paths },
  async ({ text, id, files }, actor) => {
    const delivery = await findAsk(actor.wilco, id ?? (await turnOf(actor, 'id')).delivery);
    const sent = await actor.wilco.answer(delivery, text, { files: await attach(actor, files) });
    const { deliveries } = await actor.wilco.call('deliveries', { id: delivery.id });
    return [...standings(actor.wilco, deliveries), ...postedLines(actor, sent)];
  },
);

const react = tool(
  'React to a message with an emoji. This does not wake anyone.',
  { id: word, emoji: word },
  async (input, { wilco }) => {
    const { id } = await wilco.call('messages.get', { id: input.id });
    await wilco.publish(reaction(id, input.emoji));
    return [`Reacted to ${shortId(id)}.`];
  },
);

const createChannel = tool(
  'Create a channel. A Solo chat is how you talk with someone in private. ' +
    'Like any private channel, it includes your owner and the person you are working for.',
  {
    name: word,
    members: z.array(word).default([]).describe('Handles.'),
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

export const talking = { send, ask, reply, react, channel_create: createChannel };
