// A file is kept for as long as an upload or an attachment holds it. Its bytes are chunks, which are no records.
import type { Image } from '../protocol/images.ts';

export const CHUNK_BYTES = 256 * 1024;

export interface StoredFile {
  /** Random, since its hash is not known until all of it has come. */
  id: string;
  /** Null while it is being written or removed, when nobody can find it. */
  sha256: string | null;
  /** While it is being written, the most that it may come to. */
  size: number;
  image: Image | null;
  /** When to look whether anything still holds it. */
  checkAt: number | null;
}

/** An uploader's hold on a file that they have yet to put in a message. */
export interface Upload {
  id: string;
  file: string;
  by: string;
  size: number;
  until: number;
}

/** A message's hold on a file. */
export interface MessageFile {
  id: string;
  file: string;
  message: string;
  channel: string;
}

export interface Chunk {
  file: string;
  /** Counted from 0. */
  place: number;
  /** Null removes it. */
  bytes: Uint8Array | null;
}

export const chunkCount = ({ size }: StoredFile): number => Math.ceil(size / CHUNK_BYTES);
