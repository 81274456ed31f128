import type { Directory } from '../../protocol/directory.ts';
import type { Pulse } from '../cluster.ts';
import { commit } from '../commit.ts';
import type { RelayNode } from '../node.ts';
import { endHuddle } from './book.ts';

/** A call does not outlast its node. `directory` is from before the pulse, which so knows each carrier that runs. */
export async function endStrandedHuddles(node: RelayNode, directory: Directory, { nodes }: Pulse): Promise<void> {
  const stranded = directory.huddles().filter(({ huddle: { carrier } }) => carrier && !nodes.has(carrier.node));
  if (stranded.length === 0) return;
  await commit(node, (desk) => {
    for (const stream of stranded.flatMap(({ id }) => desk.directory.huddle(id) ?? [])) endHuddle(desk, stream);
  });
}
