// Git LFS keeps large files beside git's objects, named by their hashes. A commit is of no use to the owner without them.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { randomHex } from '../../protocol/keys.ts';
import type { Layout } from './layout.ts';
import type { OwnerRepository } from './owner-repository.ts';
import type { Repositories } from './repositories.ts';
import { MAX_TRANSFER_BYTES, transfer } from './transfer.ts';

/** The owner's. Git LFS in the store finds it beside the objects that the store borrows. */
export const lfsFolderOf = ({ repository }: Pick<Layout, 'repository'>): string =>
  join(repository.commonDir, 'lfs', 'objects');

const pathOf = (hash: string): string => join(hash.slice(0, 2), hash.slice(2, 4), hash);

/** In a patch, a pointer file that is new or has a new hash. */
const NEW_POINTER =
  /^\+\+\+ (.*)\n@@ .*\n(?:-.*\n)*[ +]version https:\/\/git-lfs.*\n(?:-.*\n)*\+oid sha256:([0-9a-f]{64})$/gm;

export async function listNewLfsFiles(
  owner: OwnerRepository,
  from: string,
  to: string,
): Promise<Array<{ path: string; hash: string }>> {
  if (!(await owner.tryGit(['config', '--get-regexp', '^filter\\.lfs\\.(smudge|process)$']))) return [];
  const patch = await owner.git(['diff-tree', '-r', '-M', '--patch', '--no-prefix', '-G^oid sha256:', from, to]);
  return [...patch.matchAll(NEW_POINTER)].map(([, path = '', hash = '']) => ({ path: path.trimEnd(), hash }));
}

/** Checking these out would fail halfway, or fetch them from an address that the revision chooses. */
export async function findMissingLfsFiles(owner: OwnerRepository, from: string, to: string): Promise<string[]> {
  const files = await listNewLfsFiles(owner, from, to);
  return files.filter(({ hash }) => !existsSync(join(lfsFolderOf(owner), pathOf(hash)))).map(({ path }) => path);
}

async function* checked(input: Readable, hash: string): AsyncGenerator<Buffer> {
  const digest = createHash('sha256');
  let size = 0;
  for await (const chunk of input) {
    size += chunk.length;
    if (size > MAX_TRANSFER_BYTES) throw new Error(`the Git LFS file ${hash} is larger than 2 GiB`);
    digest.update(chunk);
    yield chunk;
  }
  if (digest.digest('hex') !== hash) throw new Error(`the Git LFS file ${hash} does not match its hash`);
}

async function save(input: Readable, hash: string, path: string): Promise<void> {
  const partial = `${path}.${randomHex(8)}`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(partial, checked(input, hash));
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

/** Copies the files that the owner lacks, if their repository uses Git LFS. */
export async function copyLfsFiles({ layout, store, signal }: Repositories): Promise<void> {
  const folder = lfsFolderOf(layout);
  if (!existsSync(dirname(folder))) return;
  for (const hash of await store.listLfsFiles()) {
    const path = pathOf(hash);
    if (existsSync(join(folder, path))) continue;
    await transfer(
      signal,
      (output, limit) => store.writeLfsFile(path, output, limit),
      (input) => save(input, hash, join(folder, path)),
    );
  }
}
