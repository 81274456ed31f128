// Removes the files that nothing holds, a few chunks to a write, and beside the sweep so that no deadline waits for it.
import { SECOND } from '../../../protocol/time.ts';
import { CHUNK_BYTES, chunkCount } from '../../../store/file-records.ts';
import type { UnitOfWork } from '../../../store/unit-of-work.ts';
import type { RelayNode } from '../../core/node.ts';
import { detachFiles } from './attachments.ts';

const PAUSE = 5 * SECOND;
const CHUNKS_AT_ONCE = 8;

/** Takes one step towards a file's removal, unless something holds it. True if another step is due. */
function shrink(data: UnitOfWork, id: string): boolean {
  const file = data.files.get(id);
  if (!file) return false;
  for (const upload of data.uploads.where('file', id)) if (upload.until <= data.now) data.uploads.remove(upload.id);
  const ends = data.uploads.where('file', id).map(({ until }) => until);
  if (ends.length > 0 || data.messageFiles.where('file', id).length > 0) {
    data.files.put({ ...file, checkAt: ends.length > 0 ? Math.min(...ends) : null });
    return false;
  }
  const left = Math.max(0, chunkCount(file) - CHUNKS_AT_ONCE);
  for (let place = left; place < chunkCount(file); place++) data.putChunk({ file: id, place, bytes: null });
  if (left === 0) data.files.remove(id);
  else data.files.put({ ...file, sha256: null, size: left * CHUNK_BYTES });
  return left > 0;
}

export class FileCleaner {
  readonly #node: RelayNode;
  #running: Promise<void> | undefined;
  #lastRun = 0;
  #stopped = false;

  constructor(node: RelayNode) {
    this.#node = node;
  }

  /** Begins a round, if one is due. */
  prompt(now: number): void {
    if (this.#running || now - this.#lastRun < PAUSE) return;
    this.#lastRun = now;
    this.#running = this.#tidy(now)
      .catch((err) => this.#node.log.warn({ err }, 'cannot remove unused files; trying again'))
      .finally(() => {
        this.#running = undefined;
      });
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running;
  }

  async #tidy(now: number): Promise<void> {
    const { store } = this.#node;
    const deleted = [...store.directory.channels.values()].filter((channel) => channel.deleted).map(({ id }) => id);
    const messages = await store.queryAsRelay().files.messagesIn(deleted);
    await Promise.all(messages.map((message) => store.writeAsRelay(({ data }) => detachFiles(data, message))));
    for (const id of await store.queryAsRelay().files.due(now)) {
      let isDue = true;
      while (isDue && !this.#stopped) isDue = await store.writeAsRelay(({ data }) => shrink(data, id));
    }
  }
}
