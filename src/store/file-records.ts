// A file is kept while an upload or a message refers to it. Its bytes are stored as chunks, which are not records.
import type { Image } from '../protocol/images.ts';

export const CHUNK_BYTES = 256 * 1024;

export interface StoredFile {
  /** Random, because the hash is not known until the upload is complete. */
  id: string;
  /** Null while the file is being written or removed, so that nobody can find it. */
  sha256: string | null;
  /** While the file is being written, this is its maximum size. */
  size: number;
  image: Image | null;
  /** When to check whether anything still refers to the file. */
  checkAt: number | null;
}

/** An uploader's reference to a file that they have not attached to a message yet. */
export interface Upload {
  id: string;
  file: string;
  by: string;
  size: number;
  until: number;
}

/** A message's reference to a file. */
export interface MessageFile {
  id: string;
  file: string;
  message: string;
  channel: string;
  /** Set if `message` is a revision's id. The channel's readers cannot download such a file. */
  isOfRevision?: true;
}

export interface Chunk {
  file: string;
  /** The chunk's index, counted from 0. */
  place: number;
  /** Null removes the chunk. */
  bytes: Uint8Array | null;
}

export const chunkCount = ({ size }: StoredFile): number => Math.ceil(size / CHUNK_BYTES);
