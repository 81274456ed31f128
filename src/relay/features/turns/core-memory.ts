// Adds each agent's core memory to its turns, with one query for all the turns of a heartbeat.
import { mayRead } from '../../../policy/read.ts';
import type { Turn } from '../../../protocol/host-operations.ts';
import { Kind } from '../../../protocol/kinds.ts';
import type { RelayNode } from '../../core/node.ts';
import { addressOf } from '../../core/transaction.ts';

/** `tags` has the `d` tags that the host named, by agent: the relay cannot tell which entry is the core. */
export async function addCoreMemory(node: RelayNode, turns: Turn[], tags: Record<string, string[]>): Promise<Turn[]> {
  const { directory } = node.store;
  /** The agent and its owner can each write a version. */
  const addressesFor = (agent: string): string[] =>
    [agent, directory.agent(agent)?.owner ?? agent].flatMap((pubkey) =>
      (tags[agent] ?? []).flatMap((d) => addressOf(directory, { kind: Kind.memory, pubkey, tags: [['d', d]] }) ?? []),
    );
  const wanted = new Map(turns.map(({ agent }) => [agent, addressesFor(agent)]));
  const readAt = node.store.now();
  const entries = await node.store
    .queryAsRelay()
    .log.byAddresses([...wanted.values()].flat())
    .catch((err) => node.log.error({ err }, "cannot load the agents' core memory, so their host asks for it"));
  return turns.map((turn) => {
    const addresses = tags[turn.agent];
    if (!entries || !addresses) return turn;
    const own = entries.filter(
      (it) => !it.erased && wanted.get(turn.agent)?.includes(it.address ?? '') && mayRead(directory, turn.agent, it),
    );
    return { ...turn, coreMemory: { addresses, events: own.map(({ event }) => event), readAt } };
  });
}
