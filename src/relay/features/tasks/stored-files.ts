// A revision's diffs and commits are stored as files, which only the operations on tasks can read.
import type { Task } from '../../../ledger/tasks.ts';
import { Refusal, WilcoError } from '../../../protocol/errors.ts';
import { CHUNK_BYTES } from '../../../store/file-records.ts';
import type { Queries } from '../../core/gated-store.ts';
import type { Transaction } from '../../core/transaction.ts';
import { dropUpload, scheduleFileCheck } from '../files/attachments.ts';

/** Takes over files that the agent has uploaded. Returns a function that gives a file's id by its hash. */
export function keepFiles(
  { data }: Transaction,
  { channel }: Task,
  { id: revision, agent }: { id: string; agent: string },
  hashes: string[],
): (sha256: string) => string {
  const uploads = data.uploads.where('uploader', agent);
  const ids = new Map(hashes.map((sha256) => [sha256, data.files.where('sha256', sha256)[0]?.id ?? '']));
  for (const file of ids.values()) {
    // A second upload of the same file may be for another task's revision.
    const upload = uploads.find((it) => it.file === file);
    if (!upload) throw new Refusal('invalid', "a revision's files must be uploaded first");
    data.messageFiles.put({ id: `${revision}:${file}`, file, message: revision, channel, isOfRevision: true });
    dropUpload(data, upload);
  }
  return (sha256) => ids.get(sha256) ?? '';
}

export function releaseFile({ data, now }: Transaction, revision: string, file: string): void {
  data.messageFiles.remove(`${revision}:${file}`);
  scheduleFileCheck(data, file, now);
}

/** Fewer bytes come back if the file ends first. */
export async function readBytes({ files }: Queries, file: string, offset: number, length: number): Promise<Buffer> {
  const [first, last] = [offset, offset + length - 1].map((at) => Math.floor(at / CHUNK_BYTES)) as [number, number];
  const chunks: Uint8Array[] = [];
  for (let place = first; place <= last; place++) {
    const chunk = await files.chunk(file, place);
    if (!chunk) break;
    chunks.push(chunk);
  }
  if (chunks.length === 0 && !(await files.chunk(file, 0)))
    throw new WilcoError(
      'not_found',
      "That revision's diff is no longer stored. Its commits may still be on its host.",
    );
  const start = offset - first * CHUNK_BYTES;
  return Buffer.concat(chunks).subarray(start, start + length);
}
