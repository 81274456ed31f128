import type { Directory } from '../../../protocol/directory.ts';
import type { NodeHeartbeat } from '../../cluster/cluster.ts';
import type { RelayNode } from '../../core/node.ts';
import { endHuddle } from './changes.ts';

/**
 * Ends the huddles whose node has stopped. `directory` must be read before the heartbeat, so that the heartbeat's
 * `nodes` includes every running node that the directory names.
 */
export async function endOrphanedHuddles(
  node: RelayNode,
  directory: Directory,
  { nodes }: NodeHeartbeat,
): Promise<void> {
  const orphaned = directory.huddles().filter(({ huddle: { servedBy } }) => servedBy && !nodes.has(servedBy.node));
  if (orphaned.length === 0) return;
  await node.store.writeAsRelay((tx) => {
    for (const stream of orphaned.flatMap(({ id }) => tx.directory.huddle(id) ?? [])) endHuddle(tx, stream);
  });
}
