// Stores a file one chunk at a time. Each chunk is a separate write, so a message waits behind one chunk at most.
import { createHash } from 'node:crypto';
import type { Act } from '../../../policy/act.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { checkFileSize } from '../../../protocol/files.ts';
import { detectImage, type Image } from '../../../protocol/images.ts';
import { randomHex } from '../../../protocol/keys.ts';
import { limits } from '../../../protocol/limits.ts';
import { DAY } from '../../../protocol/time.ts';
import { CHUNK_BYTES, type StoredFile, type Upload } from '../../../store/file-records.ts';
import type { UnitOfWork } from '../../../store/unit-of-work.ts';
import type { RelayNode } from '../../core/node.ts';
import { dropUpload, scheduleFileCheck } from './attachments.ts';

export interface UploadRequest {
  by: string;
  body: AsyncIterable<Uint8Array>;
  /** The size that the sender declared. */
  size: number | undefined;
  /** Throws if a file with this hash is not the one that was signed for. */
  checkHash(sha256: string): void;
}

type FileInfo = Pick<StoredFile, 'size' | 'image'> & { sha256: string };

/** How long an upload is stored if no message attaches it. */
const UNATTACHED_TTL_MS = DAY;
const UPLOAD: Act = { type: 'upload' };

async function* splitIntoChunks(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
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

/** Drops the uploader's oldest unattached files to make room, so that abandoned uploads never block a new one. */
function beginUpload(data: UnitOfWork, id: string, by: string, size: number): void {
  const remaining = { files: limits.unattachedFiles - 1, bytes: limits.unattachedBytes - size };
  for (const earlier of data.uploads.where('uploader', by).toSorted((a, b) => b.until - a.until)) {
    remaining.files -= 1;
    remaining.bytes -= earlier.size;
    if (remaining.files < 0 || remaining.bytes < 0) dropUpload(data, earlier);
  }
  const until = data.now + UNATTACHED_TTL_MS;
  data.files.put({ id, sha256: null, size, image: null, checkAt: until });
  data.uploads.put({ id, file: id, by, size, until });
}

function requireUpload(data: UnitOfWork, id: string): Upload {
  const upload = data.uploads.get(id);
  if (upload) return upload;
  throw new Refusal('invalid', 'this upload was dropped to make room for later ones', 'Upload fewer files at once.');
}

/** Identical files are stored once. The bytes must still be sent, to prove that the sender has them. */
function completeUpload(data: UnitOfWork, id: string, info: FileInfo): StoredFile {
  const upload = requireUpload(data, id);
  const [existing] = data.files.where('sha256', info.sha256);
  const file = existing ?? { id, ...info, checkAt: upload.until };
  data.files.put(file);
  data.uploads.put({ ...upload, file: file.id, size: file.size });
  if (existing) {
    scheduleFileCheck(data, existing.id, upload.until);
    scheduleFileCheck(data, id, data.now);
  }
  return file;
}

async function storeChunks(node: RelayNode, id: string, { by, body }: UploadRequest): Promise<FileInfo> {
  const hash = createHash('sha256');
  let size = 0;
  let image: Image | null = null;
  for await (const bytes of splitIntoChunks(body)) {
    const place = size / CHUNK_BYTES;
    if (place === 0) image = detectImage(bytes);
    size += bytes.length;
    checkFileSize('the part received so far', size);
    node.disk.checkReserve();
    hash.update(bytes);
    await node.store.write(by, UPLOAD, ({ data }) =>
      data.putChunk({ file: requireUpload(data, id).file, place, bytes }),
    );
  }
  return { sha256: hash.digest('hex'), size, image };
}

/** Resolves once the file is on disk. The next cleanup removes what a failed upload leaves behind. */
export async function uploadFile(
  node: RelayNode,
  request: UploadRequest,
): Promise<{ sha256: string; file: StoredFile }> {
  const { by, size = limits.fileBytes, checkHash } = request;
  node.rates.take('write', by);
  checkFileSize('it', size);
  node.disk.checkReserve();
  const id = randomHex(16);
  await node.store.write(by, UPLOAD, ({ data }) => beginUpload(data, id, by, size));
  try {
    const info = await storeChunks(node, id, request);
    checkHash(info.sha256);
    return {
      sha256: info.sha256,
      file: await node.store.write(by, UPLOAD, ({ data }) => completeUpload(data, id, info)),
    };
  } catch (error) {
    await node.store.writeAsRelay(({ data }) => {
      const failed = data.uploads.get(id);
      if (failed) dropUpload(data, failed);
    });
    throw error;
  }
}
