// How a token asks. Its message starts a thread and reaches one agent, whatever its text says.
import type { Delivery } from '../../../ledger/delivery.ts';
import { tokenLimit } from '../../../policy/refusals.ts';
import type { Agent, Directory } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { type NostrEvent, tagValues } from '../../../protocol/event.ts';
import { normalizeHandle } from '../../../protocol/handles.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { readMessageTags } from '../../../protocol/message-tags.ts';
import type { ChannelView } from '../../../protocol/shapes.ts';
import type { Token } from '../../../protocol/tokens.ts';
import { searchText } from '../../../store/search-text.ts';
import { channelView } from '../../core/channel-view.ts';
import { channelOf, type KindHandler } from '../../core/handler.ts';
import { applyEvent, checkEvent } from '../../core/ingest.ts';
import type { TokenCallHandlers } from '../../core/operation.ts';
import { checkSize } from '../../core/size-limits.ts';
import { asksOfToken } from '../../core/token-asks.ts';
import type { Transaction } from '../../core/transaction.ts';
import { deliveryView } from '../deliveries/views.ts';
import { attachFiles } from '../files/attachments.ts';

/** An allow-list, because other tags make a message a reply, an answer or a correction. */
const ASK_TAGS = new Set(['h', 'p', 'key', 'within', 'imeta', 'aside', 'question']);
const DRAFT_ID = '0'.repeat(64);

interface Recipient {
  agent: Agent;
  channel: string;
}

const onlyNewAsks = (): Refusal =>
  new Refusal('restricted', "a token's message can only start a thread with one agent, and cannot reply or interrupt");

/** `typed` is `@HANDLE`, or the id of the Solo chat. The refusal is the same whether or not such a member exists. */
function findRecipient(directory: Directory, token: Token, typed: string): Recipient {
  const all = Object.entries(token.channels).flatMap(([pubkey, channel]) => {
    const agent = directory.agent(pubkey);
    return agent ? [{ agent, channel }] : [];
  });
  const handle = typed.startsWith('@') ? normalizeHandle(typed) : undefined;
  const found = all.find(({ agent, channel }) => channel === typed || agent.name === handle);
  if (found) return found;
  const names = all.map(({ agent }) => `@${agent.name}`).join(', ');
  throw new Refusal(
    'restricted',
    names ? `the token ${token.name} can ask only ${names}` : `the agents of the token ${token.name} were removed`,
    'To ask another agent, make a token for it with `wilco tokens create`.',
  );
}

/** It shows only the agent, since the people in the chat are none of the token's business. */
function chatView(tx: Transaction, token: Token, { agent, channel }: Recipient): ChannelView {
  tx.authorize(token.pubkey, { type: 'post', channel });
  return channelView(tx.directory, { ...tx.channel(channel), members: { [agent.pubkey]: 'bot' }, topic: null }, '');
}

/**
 * The token's owner is the chain's origin, so the agent must accept them, and they get what an asker gets. The token is
 * a party to the chain, so the turn reads no more than the token may, and can ask only the agents that it names.
 */
function deliver(tx: Transaction, token: Token, to: Recipient, ask: Pick<NostrEvent, 'id' | 'tags'>): Delivery {
  const { pubkey: from, owner: person } = token;
  return tx.ledger.deliver({
    ...{ message: ask.id, event: ask.id, thread: ask.id, channel: to.channel, seq: tx.data.head },
    ...{ from, person, to: to.agent.pubkey, cause: undefined, question: false },
    within: readMessageTags(ask).within ?? null,
    onBehalf: { by: from, chain: { token: from, parties: [from], external: 'token' } },
  });
}

const askHandler =
  (token: Token): KindHandler =>
  ({ tx, event, saveEvent }) => {
    const recipient = findRecipient(tx.directory, token, channelOf(event));
    const { agent, channel } = recipient;
    const isPlainAsk =
      event.tags.every(([name = '']) => ASK_TAGS.has(name)) && tagValues(event, 'p').join() === agent.pubkey;
    if (!isPlainAsk || channel !== channelOf(event)) throw onlyNewAsks();
    return {
      act: { type: 'post', channel },
      apply() {
        const entry = saveEvent({ channel, thread: event.id });
        tx.data.index(entry.seq, searchText(event));
        attachFiles(tx.data, entry, channel);
        deliver(tx, token, recipient, event);
        return undefined;
      },
    };
  };

export const askHandlers: TokenCallHandlers<'channels.get' | 'draft' | 'publish'> = {
  'channels.get': ({ node, token }, { channel }) =>
    node.store.read(token.pubkey, { type: 'readOwn' }, (tx) =>
      chatView(tx, token, findRecipient(tx.directory, token, channel)),
    ),

  draft({ node, token }, { channel, text, replyTo, now }) {
    if (replyTo !== undefined || now) throw onlyNewAsks();
    checkSize({ content: text, tags: [] });
    return node.store.read(token.pubkey, { type: 'readOwn' }, (tx) => {
      const recipient = findRecipient(tx.directory, token, channel);
      const { name, pubkey, type } = recipient.agent;
      const view = chatView(tx, token, recipient);
      const preview = deliver(tx, token, recipient, { id: DRAFT_ID, tags: [] });
      const { state, reason, circumstances } = deliveryView(tx, preview, token.pubkey);
      return {
        channel: view,
        tags: Object.entries({ h: recipient.channel, p: pubkey }),
        recipients: [{ name, pubkey, type, mentioned: false, state, reason, circumstances }],
        outsiders: [],
        warnings: [],
      };
    });
  },

  async publish({ node, token }, { event }) {
    const { pubkey } = token;
    node.rates.take('write', pubkey);
    if (event.kind !== Kind.message) throw tokenLimit();
    await checkEvent(node, pubkey, event);
    return node.store.write(pubkey, { type: 'post', channel: channelOf(event) }, (tx) => {
      const { entry, isDuplicate } = applyEvent(tx, pubkey, event, undefined, askHandler(token));
      if (!isDuplicate) node.disk.checkReserve();
      tx.flushLedger();
      const { id } = entry?.event ?? event;
      const deliveries = asksOfToken(tx.data, pubkey, id).map((ask) => deliveryView(tx, ask, pubkey));
      return { id, channel: entry?.channel ?? null, deliveries, warnings: [] };
    });
  },
};
