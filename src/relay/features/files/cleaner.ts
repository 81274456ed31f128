// Removes unused files, a few chunks per write.
import { CHUNK_BYTES, chunkCount } from '../../../store/file-records.ts';
import type { UnitOfWork } from '../../../store/unit-of-work.ts';
import type { RelayNode } from '../../core/node.ts';
import { detachFiles } from './attachments.ts';

const CHUNKS_PER_WRITE = 8;

type Outcome = 'skipped' | 'done' | 'partly removed';

/** Removes a file's last few chunks, unless the file is still in use. */
function removeChunks(data: UnitOfWork, id: string): Outcome {
  const file = data.files.get(id);
  if (!file) return 'skipped';
  for (const upload of data.uploads.where('file', id)) if (upload.until <= data.now) data.uploads.remove(upload.id);
  const expiries = data.uploads.where('file', id).map(({ until }) => until);
  if (expiries.length > 0 || data.messageFiles.where('file', id).length > 0) {
    data.files.put({ ...file, checkAt: expiries.length > 0 ? Math.min(...expiries) : null });
    return 'done';
  }
  const remaining = Math.max(0, chunkCount(file) - CHUNKS_PER_WRITE);
  for (let place = remaining; place < chunkCount(file); place++) data.putChunk({ file: id, place, bytes: null });
  if (remaining === 0) data.files.remove(id);
  else data.files.put({ ...file, sha256: null, size: remaining * CHUNK_BYTES });
  return remaining > 0 ? 'partly removed' : 'done';
}

/** Resolves to true if more may be due. */
export async function removeUnusedFiles({ store, items }: RelayNode): Promise<boolean> {
  const { files } = store.queryAsRelay();
  const deleted = [...store.directory.channels.values()].filter((channel) => channel.deleted).map(({ id }) => id);
  const messages = await files.messagesIn(deleted);
  await items.writeEach(messages, { type: 'attachment', apply: ({ data }, message) => detachFiles(data, message) });
  let hasProgressed = false;
  for (const id of await files.due(store.now())) {
    const references = await files.countAttachments(id);
    const [outcome] = await items.writeEach([id], {
      type: 'file',
      // A reference that is damaged is missing from the transaction until it has been repaired.
      apply: ({ data }) =>
        data.messageFiles.where('file', id).length < references ? 'skipped' : removeChunks(data, id),
    });
    if (outcome === 'partly removed') return true;
    hasProgressed ||= outcome === 'done';
  }
  return hasProgressed;
}
