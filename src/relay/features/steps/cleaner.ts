import type { RelayNode } from '../../core/node.ts';

/** Removes some of the steps whose channel was deleted. */
export async function removeStepsOfDeletedChannels({ store }: Pick<RelayNode, 'store'>): Promise<void> {
  const deleted = [...store.directory.channels.values()].filter((channel) => channel.deleted).map(({ id }) => id);
  const ids = await store.queryAsRelay().steps.turnsIn(deleted);
  if (ids.length > 0) await store.writeAsRelay(({ data }) => data.changeSteps({ type: 'remove', by: 'turn', ids }));
}
