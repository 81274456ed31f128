import type { Directory } from '../../../protocol/directory.ts';
import type { NodeHeartbeat } from '../../cluster/cluster.ts';
import type { RelayNode } from '../../core/node.ts';
import { endHuddle } from './changes.ts';

/** A call does not outlast its node. `directory` is from before the pulse, which so knows each carrier that runs. */
export async function endOrphanedHuddles(
  node: RelayNode,
  directory: Directory,
  { nodes }: NodeHeartbeat,
): Promise<void> {
  const stranded = directory.huddles().filter(({ huddle: { servedBy } }) => servedBy && !nodes.has(servedBy.node));
  if (stranded.length === 0) return;
  await node.store.writeAsRelay((tx) => {
    for (const stream of stranded.flatMap(({ id }) => tx.directory.huddle(id) ?? [])) endHuddle(tx, stream);
  });
}
