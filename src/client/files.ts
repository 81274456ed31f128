// Uploading and downloading.
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import { WilcoError } from '../protocol/errors.ts';
import {
  type Attachment,
  checkFileSize,
  type FileView,
  fileName,
  MEDIA_PATH,
  mediaType,
  UPLOAD_PATH,
} from '../protocol/files.ts';
import type { TransferRequest, Transport } from './transport.ts';

export interface TransferOptions {
  signal?: AbortSignal;
  /** @internal */
  send?: TransferRequest['send'];
}

export interface FileRoute {
  upload(file: File, options: TransferOptions): Promise<Attachment>;
  download(hash: string, options: TransferOptions): Promise<Blob>;
}

/** Checks a download against its hash. Hashing while it streams avoids a long pause after a large file. */
async function readVerifiedBody({ body }: Response, expected: string): Promise<Blob> {
  const hash = sha256.create();
  const hashing = new TransformStream<Uint8Array, Uint8Array>({
    transform(piece, stream): void {
      hash.update(piece);
      stream.enqueue(piece);
    },
  });
  const blob = await new Response(body?.pipeThrough(hashing)).blob();
  if (bytesToHex(hash.digest()) === expected) return blob;
  throw new WilcoError(
    'error',
    `The download does not match the hash ${expected}. The relay or a proxy has changed the file.`,
  );
}

export const fileRoute = (transport: Transport, headers: Record<string, string>): FileRoute => ({
  async upload(body, options) {
    const name = fileName(body.name);
    checkFileSize(name, body.size);
    const { url, sha256, size, type, dim } = await transport.transfer(
      UPLOAD_PATH,
      { ...options, method: 'PUT', body, headers: { ...headers, 'content-type': mediaType(body.type) } },
      (response) => response.json() as Promise<FileView>,
    );
    return { url, sha256, size, type, name, ...(dim && { dim }) };
  },
  download: (hash, options) =>
    transport.transfer(
      `${MEDIA_PATH}/${encodeURIComponent(hash)}`,
      { ...options, method: 'GET', headers },
      (response) => readVerifiedBody(response, hash),
    ),
});
