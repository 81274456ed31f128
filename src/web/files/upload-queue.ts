// The files of a message that is being written. Each starts uploading at once, and continues if the user navigates
// away.
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { type Attachment, checkFileCount, checkFileSize, fileName } from '../../protocol/files.ts';
import { randomHex } from '../../protocol/keys.ts';
import type { ConversationRef } from '../conversation/timeline.ts';
import { Store } from '../ui/store.ts';
import { toastError } from '../ui/toast.tsx';
import { usePerSession } from '../workspace/per-session.ts';
import type { Session } from '../workspace/session.ts';
import { fileQueryKey } from './blobs.ts';
import { sendWithProgress } from './progress.ts';

export interface StagedFile {
  id: string;
  name: string;
  file: File;
  /** From 0 to 1. */
  progress: number;
  stored?: Attachment;
  failure?: { message: string; isRetryable: boolean };
  abortController: AbortController;
}

/** A dropped folder looks like a file until it is read. */
async function checkReadable({ file }: StagedFile): Promise<void> {
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch((cause) => {
      throw new Error(`The file cannot be read. If it is a folder, zip it first.`, { cause });
    });
}

export class UploadQueue {
  readonly staged = new Store<StagedFile[]>([]);
  readonly #session: Session;
  /** Uploads run one at a time, so that the browser has connections free for messages. */
  #queue = Promise.resolve();

  constructor(session: Session) {
    this.#session = session;
  }

  add(files: Iterable<File>): void {
    try {
      for (const file of files) {
        checkFileCount(this.staged.get().length + 1);
        const id = randomHex(8);
        const added = { id, name: fileName(file.name), file, progress: 0, abortController: new AbortController() };
        this.staged.set([...this.staged.get(), added]);
        this.upload(added);
      }
    } catch (error) {
      toastError(error);
    }
  }

  upload(staged: StagedFile): void {
    const { wilco, queries } = this.#session;
    const { file, abortController } = staged;
    const update = (changes: Partial<StagedFile>): void =>
      this.staged.set(this.staged.get().map((it) => (it.id === staged.id ? { ...it, ...changes } : it)));
    const send = sendWithProgress((progress) => update({ progress }));
    const transfer = async (earlier: Promise<void>): Promise<void> => {
      checkFileSize('the file', file.size);
      await checkReadable(staged);
      await earlier;
      const stored = await wilco.upload(file, { send, signal: abortController.signal });
      if (stored.dim) queries.setQueryData(fileQueryKey(stored), file);
      update({ stored });
    };
    update({ progress: 0, failure: undefined });
    const done = transfer(this.#queue).catch((error) =>
      update({ failure: { message: messageOf(error), isRetryable: error instanceof WilcoError && error.retryable } }),
    );
    this.#queue = this.#queue.then(() => done);
  }

  remove({ id, abortController }: StagedFile): void {
    abortController.abort();
    this.staged.set(this.staged.get().filter((it) => it.id !== id));
  }

  /** Removes all files and returns their attachments, for a message that is being sent. */
  takeAttachments(): Attachment[] {
    const files = this.staged.get().flatMap(({ stored }) => stored ?? []);
    this.staged.set([]);
    return files;
  }
}

function createQueueLookup(session: Session): (conversation: ConversationRef) => UploadQueue {
  const queues = new Map<string, UploadQueue>();
  // Unlike a draft's text, staged files are lost when the page unloads.
  addEventListener('beforeunload', (event) => {
    if ([...queues.values()].some(({ staged }) => staged.get().length > 0)) event.preventDefault();
  });
  return ({ channel, thread = channel }) => {
    const queue = queues.get(thread) ?? new UploadQueue(session);
    queues.set(thread, queue);
    return queue;
  };
}

export const useUploadQueue = (conversation: ConversationRef): UploadQueue =>
  usePerSession(createQueueLookup)(conversation);
