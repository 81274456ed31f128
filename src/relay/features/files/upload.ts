// Takes in a file a chunk at a time. Each is a write of its own, so a message waits behind one chunk at most.
import { createHash } from 'node:crypto';
import type { Act } from '../../../policy/act.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { checkFileSize } from '../../../protocol/files.ts';
import { type Image, imageIn } from '../../../protocol/images.ts';
import { randomHex } from '../../../protocol/keys.ts';
import { limits } from '../../../protocol/limits.ts';
import { DAY } from '../../../protocol/time.ts';
import { CHUNK_BYTES, type StoredFile, type Upload } from '../../../store/file-records.ts';
import type { UnitOfWork } from '../../../store/unit-of-work.ts';
import type { RelayNode } from '../../core/node.ts';
import { checkBy, dropUpload } from './attachments.ts';

export interface Incoming {
  by: string;
  body: AsyncIterable<Uint8Array>;
  /** What it says that it has. */
  size: number | undefined;
  /** Throws if a file with this hash is not the one that was signed for. */
  checkHash(sha256: string): void;
}

type Whole = Pick<StoredFile, 'size' | 'image'> & { sha256: string };

const LOOSE_FOR = DAY;
const UPLOAD: Act = { type: 'upload' };

async function* inChunks(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let [pieces, size]: [Uint8Array[], number] = [[], 0];
  for await (const piece of body) {
    pieces.push(piece);
    for (size += piece.length; size >= CHUNK_BYTES; size -= CHUNK_BYTES) {
      const all = Buffer.concat(pieces);
      pieces = [all.subarray(CHUNK_BYTES)];
      yield all.subarray(0, CHUNK_BYTES);
    }
  }
  if (size > 0) yield Buffer.concat(pieces);
}

/** The oldest make room, so that nobody is ever locked out by files that they thought better of. */
function begin(data: UnitOfWork, id: string, by: string, size: number): void {
  const room = { files: limits.looseFiles - 1, bytes: limits.looseBytes - size };
  for (const earlier of data.uploads.where('uploader', by).toSorted((a, b) => b.until - a.until)) {
    room.files -= 1;
    room.bytes -= earlier.size;
    if (room.files < 0 || room.bytes < 0) dropUpload(data, earlier);
  }
  const until = data.now + LOOSE_FOR;
  data.files.put({ id, sha256: null, size, image: null, checkAt: until });
  data.uploads.put({ id, file: id, by, size, until });
}

function underWay(data: UnitOfWork, id: string): Upload {
  const upload = data.uploads.get(id);
  if (upload) return upload;
  throw new Refusal('invalid', 'this upload made room for later ones', 'Upload fewer files at once.');
}

/** Bytes that are here already are kept once. They had to be sent all the same, which shows that the sender has them. */
function complete(data: UnitOfWork, id: string, whole: Whole): StoredFile {
  const upload = underWay(data, id);
  const [twin] = data.files.where('sha256', whole.sha256);
  const file = twin ?? { id, ...whole, checkAt: upload.until };
  data.files.put(file);
  data.uploads.put({ ...upload, file: file.id, size: file.size });
  if (twin) {
    checkBy(data, twin.id, upload.until);
    checkBy(data, id, data.now);
  }
  return file;
}

async function storeChunks(node: RelayNode, id: string, { by, body }: Incoming): Promise<Whole> {
  const hash = createHash('sha256');
  let size = 0;
  let image: Image | null = null;
  for await (const bytes of inChunks(body)) {
    const place = size / CHUNK_BYTES;
    if (place === 0) image = imageIn(bytes);
    size += bytes.length;
    checkFileSize('what has come of it', size);
    node.disk.checkReserve();
    hash.update(bytes);
    await node.store.write(by, UPLOAD, ({ data }) => data.putChunk({ file: underWay(data, id).file, place, bytes }));
  }
  return { sha256: hash.digest('hex'), size, image };
}

/** Resolves once all of it is on disk. What is left of one that fails goes with the next tidying. */
export async function upload(node: RelayNode, incoming: Incoming): Promise<{ sha256: string; file: StoredFile }> {
  const { by, size = limits.fileBytes, checkHash } = incoming;
  node.rates.take('write', by);
  checkFileSize('it', size);
  node.disk.checkReserve();
  const id = randomHex(16);
  await node.store.write(by, UPLOAD, ({ data }) => begin(data, id, by, size));
  try {
    const whole = await storeChunks(node, id, incoming);
    checkHash(whole.sha256);
    return { sha256: whole.sha256, file: await node.store.write(by, UPLOAD, ({ data }) => complete(data, id, whole)) };
  } catch (error) {
    await node.store.writeAsRelay(({ data }) => {
      const failed = data.uploads.get(id);
      if (failed) dropUpload(data, failed);
    });
    throw error;
  }
}
