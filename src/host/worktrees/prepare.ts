// Brings an agent's store and a thread's worktree up to date with the owner's repository, before a turn.
import { ownersRef, publishedRef } from './publish.ts';
import { formatRefs, HEADS, planRefCopy, type Refs } from './refs.ts';
import type { Repositories } from './repositories.ts';

/** Creates the store if need be, and copies the owner's branches and tags into it. Returns the refs that it had. */
export async function updateStore({ layout, owner, store }: Repositories): Promise<Refs> {
  const [settings, { refs }] = await Promise.all([owner.storeSettings(), owner.listRefs()]);
  const { list, copied } = await store.setUp(settings);
  const isCopied = (name: string): boolean =>
    !name.startsWith('refs/wilco/') && !name.startsWith(HEADS + layout.branchPrefix);
  const plan = planRefCopy(new Map([...refs].filter(([name]) => isCopied(name))), copied, list);
  if (plan.updates.length > 0 || formatRefs(plan.copied) !== formatRefs(copied)) await store.copyRefs(plan);
  return list.refs;
}

/** A new thread's branch starts at the owner's HEAD. An old one gets the commits that the owner has added to it. */
export async function updateWorktree(
  { layout, owner, store }: Repositories,
  id: string,
  storeRefs: Refs,
): Promise<void> {
  const branch = layout.branchPrefix + id;
  const { refs } = await owner.listRefs();
  const [tip, published] = [refs.get(HEADS + branch), refs.get(publishedRef(branch))];
  const start = tip ?? (await owner.head());
  if (!tip && !storeRefs.has(HEADS + branch)) {
    const records = [`update ${publishedRef(branch)} ${start}`, `delete ${ownersRef(branch)}`];
    await owner.updateRefs([`create ${HEADS}${branch} ${start}`, ...records]);
  }
  await store.checkOut({
    id,
    start,
    ownersTip: tip && tip !== published ? tip : '',
    deletedTip: tip ? '' : (published ?? ''),
  });
}
