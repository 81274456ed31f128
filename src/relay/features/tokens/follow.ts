// How a token follows its own asks. Anything else looks as if it did not exist.
import { type Delivery, sortBySeq } from '../../../ledger/delivery.ts';
import { steeringRules } from '../../../ledger/steering.ts';
import type { DeliveryView } from '../../../protocol/delivery.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import type { FoundId } from '../../core/lookup.ts';
import { messageView } from '../../core/message-view.ts';
import type { TokenCall, TokenCallHandlers } from '../../core/operation.ts';
import { asksOfToken, isInAskOfToken } from '../../core/token-asks.ts';
import type { Transaction } from '../../core/transaction.ts';
import { loadTraces } from '../deliveries/traces.ts';
import { deliveryView } from '../deliveries/views.ts';

const READ = { type: 'readOwn' } as const;

/** Finds one of the token's asks, answers or deliveries by a unique prefix of its id. */
async function findOwnId({ node, token }: TokenCall, typed: string): Promise<FoundId> {
  const [prefix, fix] = [typed.toLowerCase(), 'Run `wilco sent` to see ids.'];
  if (!/^[0-9a-f]{1,64}$/.test(prefix))
    throw new WilcoError('user_error', `"${typed}" is not an id: ids are hex digits. ${fix}`);
  const queries = node.store.query(token.pubkey, READ);
  const [messages, deliveries] = await Promise.all([
    queries.messages.idsLike(prefix, Object.values(token.channels)),
    queries.deliveries.withIdLike(prefix),
  ]);
  const [found, ...others] = await node.store.read(token.pubkey, READ, ({ data }): FoundId[] => [
    ...messages.flatMap(({ id }) =>
      isInAskOfToken(data, token.pubkey, id) ? { id, message: id, delivery: null } : [],
    ),
    ...deliveries.flatMap(({ id, message, from }) => (from === token.pubkey ? { id, message, delivery: id } : [])),
  ]);
  if (!found)
    throw new WilcoError('not_found', `No ask of this token, and no answer to one, has the id ${prefix}. ${fix}`);
  if (others.length > 0) throw new WilcoError('user_error', `Several ids begin with ${prefix}. Give more of the id.`);
  return found;
}

const asksFor = ({ data }: Transaction, token: string, { message, delivery }: FoundId): Delivery[] =>
  sortBySeq(asksOfToken(data, token, message)).filter(({ id }) => id === (delivery ?? id));

const viewsFor = (tx: Transaction, token: string, found: FoundId): DeliveryView[] =>
  asksFor(tx, token, found).map((ask) => deliveryView(tx, ask, token));

function cancelAsks(tx: Transaction, token: string, asks: Delivery[]): void {
  const { applies, isDone } = steeringRules.cancel;
  const chosen = asks.filter((ask) => applies(tx.ledger, ask));
  if (chosen.length === 0 && !asks.some(isDone))
    throw new WilcoError('conflict', `There is nothing to cancel. That ask is already ${asks.at(-1)?.state}.`);
  for (const { id } of chosen) tx.ledger.cancel(id, 'by_request', `${tx.directory.nameOf(token)} cancelled it`);
  tx.flushLedger();
}

export const followHandlers: TokenCallHandlers<'deliveries' | 'why' | 'sent' | 'cancel' | 'messages.get'> = {
  async deliveries(call, { id }) {
    const { node, caller } = call;
    const found = await findOwnId(call, id);
    return node.store.read(caller, READ, (tx) => ({
      id: found.id,
      head: tx.data.head,
      deliveries: viewsFor(tx, caller, found),
    }));
  },

  async why(call, { id }) {
    const { node, caller } = call;
    const found = await findOwnId(call, id);
    const views = await node.store.read(caller, READ, (tx) => viewsFor(tx, caller, found));
    const traceOf = await loadTraces(call, found.message, READ);
    const deliveries = views.map((it) => ({ ...it, trace: traceOf(it), caused: [], unreadResults: [], kept: null }));
    return { id: found.id, now: node.store.now(), deliveries };
  },

  async sent({ node, caller }, { limit }) {
    const { deliveries, ...counts } = await node.store.query(caller, READ).deliveries.sentBy(caller, limit);
    const views = await node.store.read(caller, READ, (tx) => deliveries.map((ask) => deliveryView(tx, ask, caller)));
    return { deliveries: views, ...counts };
  },

  async cancel(call, { id }) {
    const { node, caller } = call;
    node.rates.take('write', caller);
    const found = await findOwnId(call, id);
    const [delivery] = await node.store.read(caller, READ, (tx) => asksFor(tx, caller, found));
    if (!delivery) throw new WilcoError('conflict', `There is nothing to cancel: ${shortId(found.id)} is an answer.`);
    return node.store.write(caller, { type: 'steer', verb: 'cancel', delivery }, (tx) => {
      cancelAsks(tx, caller, asksFor(tx, caller, found));
      return { id: found.id, deliveries: viewsFor(tx, caller, found) };
    });
  },

  async 'messages.get'(call, { id }) {
    const { message } = await findOwnId(call, id);
    const [first, ...rest] = await call.node.store.query(call.caller, READ).messages.withAllParts(message);
    if (!first) throw new WilcoError('not_found', `Message ${shortId(message)} was deleted.`);
    return messageView(call.node, first, ...rest);
  },
};
