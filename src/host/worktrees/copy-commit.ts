import { copyLfsFiles } from './lfs.ts';
import type { Repositories } from './repositories.ts';
import { transfer } from './transfer.ts';

/** Brings a commit of the agent's to the owner's repository, with its history and its Git LFS files. It moves no ref. */
export async function copyCommit(repositories: Repositories, commit: string): Promise<void> {
  const { owner, store, signal } = repositories;
  const [isThere, { refs }] = await Promise.all([owner.hasCommit(commit), owner.listRefs()]);
  if (isThere) return;
  await copyLfsFiles(repositories);
  await transfer(
    signal,
    (output, limit) => store.writePack(commit, [...new Set(refs.values())], output, limit),
    (pack) => owner.addPack(pack),
  );
  if (!(await owner.hasCommit(commit))) throw new Error(`the agent's store did not give all of ${commit}`);
}
