import type { Directory } from '../../../protocol/directory.ts';
import type { Pulse } from '../../cluster/cluster.ts';
import { commit } from '../../core/gated-store.ts';
import type { RelayNode } from '../../core/node.ts';
import { endHuddle } from './changes.ts';

/** A call does not outlast its node. `directory` is from before the pulse, which so knows each carrier that runs. */
export async function endStrandedHuddles(node: RelayNode, directory: Directory, { nodes }: Pulse): Promise<void> {
  const stranded = directory.huddles().filter(({ huddle: { carrier } }) => carrier && !nodes.has(carrier.node));
  if (stranded.length === 0) return;
  await commit(node, (desk) => {
    for (const stream of stranded.flatMap(({ id }) => desk.directory.huddle(id) ?? [])) endHuddle(desk, stream);
  });
}
