// Removes unused files, a few chunks per write. It runs alongside the sweep, so that no deadline waits for it.
import { SECOND } from '../../../protocol/time.ts';
import { CHUNK_BYTES, chunkCount } from '../../../store/file-records.ts';
import type { UnitOfWork } from '../../../store/unit-of-work.ts';
import type { RelayNode } from '../../core/node.ts';
import { detachFiles } from './attachments.ts';

const INTERVAL_MS = 5 * SECOND;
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

export class FileCleaner {
  readonly #node: RelayNode;
  #running: Promise<void> | undefined;
  #lastRunAt = 0;
  #stopped = false;

  constructor(node: RelayNode) {
    this.#node = node;
  }

  /** Starts a cleanup, if one is due. */
  startIfDue(now: number): void {
    if (this.#running || now - this.#lastRunAt < INTERVAL_MS) return;
    this.#lastRunAt = now;
    this.#running = this.#cleanUp(now)
      .catch((err) => this.#node.log.warn({ err }, 'cannot remove unused files; trying again'))
      .finally(() => {
        this.#running = undefined;
      });
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running;
  }

  async #cleanUp(now: number): Promise<void> {
    const { store } = this.#node;
    const deleted = [...store.directory.channels.values()].filter((channel) => channel.deleted).map(({ id }) => id);
    const messages = await store.queryAsRelay().files.messagesIn(deleted);
    await Promise.all(messages.map((message) => store.writeAsRelay(({ data }) => detachFiles(data, message))));
    for (const id of await store.queryAsRelay().files.due(now)) {
      let hasMore = true;
      while (hasMore && !this.#stopped) hasMore = await store.writeAsRelay(({ data }) => removeChunks(data, id));
    }
  }
}
