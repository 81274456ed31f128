// What leaves an agent's store travels through a pipe. A file in the agent's folder could be swapped for a link.
import { PassThrough, type Readable, type Writable } from 'node:stream';

/** For one turn's commits, and for each Git LFS file. */
export const MAX_TRANSFER_BYTES = 2 * 1024 ** 3;

/** Ends the writer once the reader is done. Rejects with the error of the side that failed first. */
export async function transfer(
  signal: AbortSignal,
  write: (output: Writable, signal: AbortSignal) => Promise<void>,
  read: (input: Readable) => Promise<void>,
): Promise<void> {
  const [pipe, done] = [new PassThrough(), new AbortController()];
  const [writer, reader] = await Promise.allSettled([
    write(pipe, AbortSignal.any([signal, done.signal])).finally(() => pipe.end()),
    read(pipe).finally(() => done.abort()),
  ]);
  if (reader.status === 'fulfilled') return;
  throw writer.status === 'rejected' && writer.reason !== done.signal.reason ? writer.reason : reader.reason;
}
