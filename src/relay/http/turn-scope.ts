// A call from an agent's turn reads only what the turn's origin may read too. Or a stranger could have an agent read
// its owner's private channels aloud.
import { z } from 'zod';
import type { Delivery } from '../../ledger/delivery.ts';
import { workOf } from '../../ledger/turns.ts';
import { narrowedTo } from '../../policy/read.ts';
import { Refusal } from '../../protocol/errors.ts';
import { TURN_HEADER } from '../../protocol/host-operations.ts';
import type { OperationName } from '../../protocol/operations/index.ts';
import { consult } from '../core/gated-store.ts';
import type { Call } from '../core/operation.ts';
import { findDm } from '../features/channels/dms.ts';

const BY_ID: readonly OperationName[] = ['messages.get', 'deliveries', 'why', 'retry', 'cancel', 'ack'];
const byId = z.looseObject({ id: z.string().min(8).toLowerCase() });

/** A turn's own request, its asks and their answers may all lie in Solo chats that its origin is not in. */
const ownIds = ({ node }: Call, turn: Delivery): Promise<string[]> =>
  consult(node, ({ ledger: { store } }) => {
    const work = workOf(store, turn);
    return [work, ...store.causedBy(work.id)].flatMap(({ id, message, answer }) => [id, message, answer ?? message]);
  });

/** A turn can always find where it was asked, and the DM with its owner, so as to write there. */
function placesToWrite({ node: { store }, caller }: Call, turns: Delivery[]): string[] {
  const withOwner = findDm(store.directory, [caller, store.directory.agent(caller)?.owner ?? caller]);
  return [...turns.map(({ session }) => session.channel), ...(withOwner ? [withOwner.id] : [])];
}

/** The call and its input, as they are to be served. */
export async function withinTurns(
  call: Call,
  name: OperationName,
  input: unknown,
  deliveries: string[],
): Promise<[Call, unknown]> {
  const { node } = call;
  const found = await node.store.read((data) => deliveries.map((id) => data.deliveries.get(id.trim())));
  const turns = found.flatMap((delivery) => (delivery?.to === call.caller ? [delivery] : []));
  if (turns.length < deliveries.length)
    throw new Refusal('invalid', `${TURN_HEADER} names a delivery that is not this agent's`);

  const [turn, ...others] = turns;
  const named = BY_ID.includes(name) ? byId.safeParse(input).data : undefined;
  if (named && turn && others.length === 0) {
    const id = (await ownIds(call, turn)).find((own) => own.startsWith(named.id));
    if (id) return [call, { ...named, id }];
  }
  const origins = turns.flatMap(({ chain }) => [chain.origin, ...(chain.parties ?? [])]);
  const personOf = (pubkey: string): string => node.store.directory.agent(pubkey)?.owner ?? pubkey;
  if (name === 'memory.list' && origins.some((origin) => personOf(origin) !== personOf(call.caller)))
    throw new Refusal('restricted', "memory is only for turns whose origin is the agent's owner");
  const except = name === 'draft' || name === 'channels.get' ? placesToWrite(call, turns) : [];
  const store = node.store.through((directory) => narrowedTo(directory, origins, except));
  return [{ ...call, node: { ...node, store } }, input];
}
