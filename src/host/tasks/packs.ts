// A branch's commits travel between hosts as a git pack, which the relay stores with the revision.
import { Readable } from 'node:stream';
import { WilcoError } from '../../protocol/errors.ts';
import type { BranchStatus } from '../../protocol/host-task-operations.ts';
import { limits } from '../../protocol/limits.ts';
import type { OwnerRepository } from '../worktrees/owner-repository.ts';
import type { TaskContext } from './context.ts';

async function readUpTo(output: Readable, maxBytes: number): Promise<Buffer[] | null> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of output) {
    size += chunk.length;
    if (size > maxBytes) return null;
    chunks.push(chunk);
  }
  return chunks;
}

/** Null if it is too large to store. */
export const writePack = (owner: OwnerRepository, start: string, commit: string): Promise<Buffer[] | null> =>
  owner.stream(
    ['pack-objects', '--quiet', '--revs', '--stdout', '--delta-base-offset'],
    (output) => readUpTo(output, limits.fileBytes),
    `${commit}\n^${start}\n`,
  );

/** Makes sure that the repository has a branch's newest revision. */
export async function fetchRevision(
  { task, owner, relay }: TaskContext,
  remote: BranchStatus,
  delivery?: string,
): Promise<void> {
  const { commit, packBytes } = remote.revision;
  if (await owner.hasCommit(commit)) return;
  if (packBytes === null) {
    const fix = `Fetch ${commit} from the machine where it was made into ${owner.repository.root}.`;
    throw new WilcoError('conflict', `The newest revision's commits are too large for the relay to carry. ${fix}`);
  }
  const pages: Buffer[] = [];
  for (let offset = 0; offset < Math.min(packBytes, limits.fileBytes); ) {
    const { base64 } = await relay.call('pack', { task, branch: remote.id, revision: commit, delivery, offset });
    const page = Buffer.from(base64, 'base64');
    if (page.length === 0) break;
    pages.push(page);
    offset += page.length;
  }
  await owner.addPack(Readable.from(pages));
  if (!(await owner.hasCommit(commit))) throw new Error(`The relay did not give all of the revision ${commit}.`);
}
