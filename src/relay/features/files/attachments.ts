// Tracks what refers to a file: first its upload, then the messages it is attached to. That sets who may read it.

import type { ReadAct } from '../../../policy/act.ts';
import { readGate } from '../../../policy/gate.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import { ANY_TYPE, checkFileCount, type FileView, fileUrl, readFiles } from '../../../protocol/files.ts';
import type { StoredFile, Upload } from '../../../store/file-records.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import type { UnitOfWork } from '../../../store/unit-of-work.ts';
import { isInAskOfToken } from '../../core/token-asks.ts';

export function fileReadAct(data: UnitOfWork, reader: string, { id }: StoredFile): ReadAct {
  const attached = data.messageFiles.where('file', id).filter(({ isOfRevision }) => !isOfRevision);
  return {
    type: 'readFile',
    channels: attached.map(({ channel }) => channel),
    uploaders: data.uploads.where('file', id).map(({ by }) => by),
    isInOwnAsk: data.directory.token(reader) && attached.some(({ message }) => isInAskOfToken(data, reader, message)),
  };
}

/** Finds a file that the reader may read. Any other file is treated as missing. */
export const findVisibleFile = (data: UnitOfWork, reader: string, sha256: string): StoredFile | undefined =>
  data.files.where('sha256', sha256).find((file) => !readGate(data.directory, reader, fileReadAct(data, reader, file)));

/** `fallbackType` is the media type to report if the file is not an image. */
export const fileView = (
  relay: string,
  sha256: string,
  { size, image }: StoredFile,
  fallbackType = ANY_TYPE,
): FileView => ({
  url: fileUrl(relay, sha256),
  sha256,
  size,
  type: image?.type ?? fallbackType,
  ...(image && { dim: `${image.width}x${image.height}` }),
});

/** Has the cleaner check, no later than `at`, whether the file is still in use. */
export function scheduleFileCheck(data: UnitOfWork, id: string, at: number): void {
  const file = data.files.get(id);
  if (file) data.files.put({ ...file, checkAt: Math.min(at, file.checkAt ?? at) });
}

export function dropUpload(data: UnitOfWork, { id, file }: Upload): void {
  data.uploads.remove(id);
  scheduleFileCheck(data, file, data.now);
}

/**
 * Attaches a new message's files. The author must be able to read each one. Otherwise anyone who knew a file's hash
 * could get at the file.
 */
export function attachFiles(data: UnitOfWork, { event }: LogEntry, channel: string): void {
  const named = readFiles(event);
  checkFileCount(named.length);
  const author = data.directory.accountOf(event.pubkey);
  for (const { sha256, size } of named) {
    const file = findVisibleFile(data, author, sha256);
    if (!file) throw new Refusal('invalid', `the file ${shortId(sha256)} is not stored here`, 'Attach it again.');
    if (file.size !== size)
      throw new Refusal('invalid', `the imeta tag of ${shortId(sha256)} must say size ${file.size}`);
    data.messageFiles.put({ id: `${event.id}:${file.id}`, file: file.id, message: event.id, channel });
    const own = data.uploads.where('file', file.id).filter(({ by }) => by === author);
    for (const upload of own) dropUpload(data, upload);
  }
}

export function detachFiles(data: UnitOfWork, message: string): void {
  for (const { id, file } of data.messageFiles.where('message', message)) {
    data.messageFiles.remove(id);
    scheduleFileCheck(data, file, data.now);
  }
}
