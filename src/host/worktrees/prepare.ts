// Brings an agent's store up to date with the owner's repository, before a turn.
import { formatRefs, HEADS, planRefCopy } from './refs.ts';
import type { Repositories } from './repositories.ts';

/** Creates the store if need be, and copies the owner's branches and tags into it. */
export async function updateStore({ layout, owner, store }: Repositories): Promise<void> {
  const [settings, { refs }] = await Promise.all([owner.storeSettings(), owner.listRefs()]);
  const { list, copied } = await store.setUp(settings);
  const isCopied = (name: string): boolean =>
    !name.startsWith('refs/wilco/') && !name.startsWith(HEADS + layout.branchPrefix);
  const plan = planRefCopy(new Map([...refs].filter(([name]) => isCopied(name))), copied, list);
  if (plan.updates.length > 0 || formatRefs(plan.copied) !== formatRefs(copied)) await store.copyRefs(plan);
}
