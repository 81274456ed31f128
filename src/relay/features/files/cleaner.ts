// Removes unused files, a few chunks per write.
import { CHUNK_BYTES, chunkCount } from '../../../store/file-records.ts';
import type { UnitOfWork } from '../../../store/unit-of-work.ts';
import type { RelayNode } from '../../core/node.ts';
import { detachFiles } from './attachments.ts';

const CHUNKS_PER_WRITE = 8;

/** Removes a file's last few chunks, unless the file is still in use. Returns true if more are left to remove. */
function removeChunks(data: UnitOfWork, id: string): boolean {
  const file = data.files.get(id);
  if (!file) return false;
  for (const upload of data.uploads.where('file', id)) if (upload.until <= data.now) data.uploads.remove(upload.id);
  const expiries = data.uploads.where('file', id).map(({ until }) => until);
  if (expiries.length > 0 || data.messageFiles.where('file', id).length > 0) {
    data.files.put({ ...file, checkAt: expiries.length > 0 ? Math.min(...expiries) : null });
    return false;
  }
  const remaining = Math.max(0, chunkCount(file) - CHUNKS_PER_WRITE);
  for (let place = remaining; place < chunkCount(file); place++) data.putChunk({ file: id, place, bytes: null });
  if (remaining === 0) data.files.remove(id);
  else data.files.put({ ...file, sha256: null, size: remaining * CHUNK_BYTES });
  return remaining > 0;
}

/** Resolves to true if a file is only partly removed. */
export async function removeUnusedFiles({ store, items }: RelayNode): Promise<boolean> {
  const { files } = store.queryAsRelay();
  const deleted = [...store.directory.channels.values()].filter((channel) => channel.deleted).map(({ id }) => id);
  const messages = await files.messagesIn(deleted);
  await items.writeEach(messages, { type: 'attachment', apply: ({ data }, message) => detachFiles(data, message) });
  for (const id of await files.due(store.now())) {
    const references = await files.countAttachments(id);
    const [hasMore] = await items.writeEach([id], {
      type: 'file',
      // A reference that is damaged is missing from the transaction until it has been repaired.
      apply: ({ data }) => data.messageFiles.where('file', id).length >= references && removeChunks(data, id),
    });
    if (hasMore) return true;
  }
  return false;
}
