// Limits a call from an agent's turn to what policy lets that turn read.
import { z } from 'zod';
import { checkTurnScope, directoryInTurns, findOwnWork } from '../../policy/turn-scope.ts';
import { Refusal } from '../../protocol/errors.ts';
import { TURN_HEADER } from '../../protocol/host-operations.ts';
import type { TurnScope } from '../../protocol/operations/definition.ts';
import type { Call } from '../core/operation.ts';

const withId = z.looseObject({ id: z.string().min(8).toLowerCase() });

/** Returns the call and its input, limited to the turns' scope. `deliveries` are the turns that it may come from. */
export async function applyTurnScope(
  call: Call,
  scope: TurnScope,
  input: unknown,
  deliveries: string[],
): Promise<[Call, unknown]> {
  const { node, caller } = call;
  const named = scope === 'ownWork' ? withId.safeParse(input).data : undefined;
  const { turns, ownId } = await node.store.read(caller, { type: 'readOwn' }, ({ ledger: { store } }) => {
    const turns = deliveries.flatMap((id) => store.get(id.trim()) ?? []).filter(({ to }) => to === caller);
    const [turn, ...others] = turns;
    return { turns, ownId: named && turn && others.length === 0 ? findOwnWork(store, turn, named.id) : undefined };
  });
  if (turns.length < deliveries.length)
    throw new Refusal('invalid', `${TURN_HEADER} names a delivery that is not this agent's`);
  if (ownId) return [call, { ...named, id: ownId }];

  const refusal = checkTurnScope(node.store.directory, caller, turns, scope);
  if (refusal) throw refusal;
  const store = node.store.narrowedTo((directory) => directoryInTurns(directory, caller, turns, scope));
  return [{ ...call, node: { ...node, store }, turns }, input];
}

/** Limits a call to the turns that the request's header names, if it names any. */
export async function applyTurnHeader(call: Call, header: string | undefined): Promise<Call> {
  return header === undefined ? call : (await applyTurnScope(call, 'shared', undefined, header.split(',')))[0];
}
