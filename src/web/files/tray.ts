// The files of a message that is being written. Each is uploaded at once, and goes on while its writer looks elsewhere.
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { type Attachment, checkFileCount, checkFileSize, fileName } from '../../protocol/files.ts';
import { randomHex } from '../../protocol/keys.ts';
import type { Place } from '../conversation/timeline.ts';
import { Store } from '../ui/store.ts';
import { toastError } from '../ui/toast.tsx';
import { usePerSession } from '../workspace/per-session.ts';
import type { Session } from '../workspace/session.ts';
import { bytesKey } from './bytes.ts';
import { sendTelling } from './progress.ts';

export interface Staged {
  id: string;
  name: string;
  file: File;
  /** From 0 to 1. */
  progress: number;
  stored?: Attachment;
  failure?: { message: string; isPassing: boolean };
  calledOff: AbortController;
}

/** A dropped folder looks like a file until it is read. */
async function checkReadable({ file }: Staged): Promise<void> {
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch((cause) => {
      throw new Error(`The file cannot be read. If it is a folder, pack it first.`, { cause });
    });
}

export class Tray {
  readonly staged = new Store<Staged[]>([]);
  readonly #session: Session;
  /** One at a time, so that the browser keeps connections free for messages. */
  #queue = Promise.resolve();

  constructor(session: Session) {
    this.#session = session;
  }

  add(files: Iterable<File>): void {
    try {
      for (const file of files) {
        checkFileCount(this.staged.get().length + 1);
        const id = randomHex(8);
        const added = { id, name: fileName(file.name), file, progress: 0, calledOff: new AbortController() };
        this.staged.set([...this.staged.get(), added]);
        this.upload(added);
      }
    } catch (error) {
      toastError(error);
    }
  }

  upload(staged: Staged): void {
    const { wilco, queries } = this.#session;
    const { file, calledOff } = staged;
    const update = (changes: Partial<Staged>): void =>
      this.staged.set(this.staged.get().map((it) => (it.id === staged.id ? { ...it, ...changes } : it)));
    const send = sendTelling((progress) => update({ progress }));
    const transfer = async (earlier: Promise<void>): Promise<void> => {
      checkFileSize('the file', file.size);
      await checkReadable(staged);
      await earlier;
      const stored = await wilco.upload(file, { send, signal: calledOff.signal });
      if (stored.dim) queries.setQueryData(bytesKey(stored), file);
      update({ stored });
    };
    update({ progress: 0, failure: undefined });
    const done = transfer(this.#queue).catch((error) =>
      update({ failure: { message: messageOf(error), isPassing: error instanceof WilcoError && error.retryable } }),
    );
    this.#queue = this.#queue.then(() => done);
  }

  remove({ id, calledOff }: Staged): void {
    calledOff.abort();
    this.staged.set(this.staged.get().filter((it) => it.id !== id));
  }

  /** Empties it, for a message that is being sent. */
  take(): Attachment[] {
    const files = this.staged.get().flatMap(({ stored }) => stored ?? []);
    this.staged.set([]);
    return files;
  }
}

function makeTrays(session: Session): (place: Place) => Tray {
  const trays = new Map<string, Tray>();
  // Unlike a draft's text, they do not outlast the page.
  addEventListener('beforeunload', (event) => {
    if ([...trays.values()].some(({ staged }) => staged.get().length > 0)) event.preventDefault();
  });
  return ({ channel, thread = channel }) => {
    const tray = trays.get(thread) ?? new Tray(session);
    trays.set(thread, tray);
    return tray;
  };
}

export const useTray = (place: Place): Tray => usePerSession(makeTrays)(place);
