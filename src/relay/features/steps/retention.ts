import { stepLimits } from '../../../protocol/steps.ts';
import type { RelayNode } from '../../core/node.ts';

/** Removes some of the steps that are too old, or whose channel was deleted. */
export async function removeOldSteps({ store }: Pick<RelayNode, 'store'>, now: number): Promise<void> {
  const deleted = [...store.directory.channels.values()].filter((channel) => channel.deleted).map(({ id }) => id);
  const ids = await store.queryAsRelay().steps.dueForRemoval(Math.floor(now - stepLimits.keptMs), deleted);
  if (ids.length > 0) await store.writeAsRelay(({ data }) => data.changeSteps({ type: 'remove', by: 'turn', ids }));
}
