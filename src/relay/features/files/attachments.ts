// What keeps a file, and so who may read it: its uploader at first, and then the messages that it is in.
import { mayReadFile } from '../../../policy/read.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import { ANY_TYPE, checkFileCount, type FileView, fileUrl, readFiles } from '../../../protocol/files.ts';
import type { Entry } from '../../../store/log-entry.ts';
import type { Facts } from '../../../store/unit-of-work.ts';
import type { StoredFile, Upload } from '../../../store/file-records.ts';

/** A file that the reader may read. To them, any other does not exist. */
export function visibleFile(facts: Facts, reader: string, sha256: string): StoredFile | undefined {
  return facts.files.where('sha256', sha256).find(({ id }) =>
    mayReadFile(facts.directory, reader, {
      channels: facts.holdings.where('file', id).map(({ channel }) => channel),
      uploaders: facts.uploads.where('file', id).map(({ by }) => by),
    }),
  );
}

/** `otherwise` is the type of a file that is no image. */
export const fileView = (
  relay: string,
  sha256: string,
  { size, image }: StoredFile,
  otherwise = ANY_TYPE,
): FileView => ({
  url: fileUrl(relay, sha256),
  sha256,
  size,
  type: image?.type ?? otherwise,
  ...(image && { dim: `${image.width}x${image.height}` }),
});

/** Has a file looked at by then, at the latest. */
export function checkBy(facts: Facts, id: string, at: number): void {
  const file = facts.files.get(id);
  if (file) facts.files.put({ ...file, checkAt: Math.min(at, file.checkAt ?? at) });
}

export function dropUpload(facts: Facts, { id, file }: Upload): void {
  facts.uploads.remove(id);
  checkBy(facts, file, facts.now);
}

/** Has a new message hold its files. Its author must be able to read each, or a hash would be a key to any file. */
export function holdFiles(facts: Facts, { event }: Entry, channel: string): void {
  const named = readFiles(event);
  checkFileCount(named.length);
  for (const { sha256, size } of named) {
    const file = visibleFile(facts, event.pubkey, sha256);
    if (!file) throw new Refusal('invalid', `the file ${shortId(sha256)} is not stored here`, 'Attach it again.');
    if (file.size !== size)
      throw new Refusal('invalid', `the imeta tag of ${shortId(sha256)} must say size ${file.size}`);
    facts.holdings.put({ id: `${event.id}:${file.id}`, file: file.id, message: event.id, channel });
    const own = facts.uploads.where('file', file.id).filter(({ by }) => by === event.pubkey);
    for (const upload of own) dropUpload(facts, upload);
  }
}

export function releaseFiles(facts: Facts, message: string): void {
  for (const { id, file } of facts.holdings.where('message', message)) {
    facts.holdings.remove(id);
    checkBy(facts, file, facts.now);
  }
}
