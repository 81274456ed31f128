// Uploads and downloads for an agent's process, which has no key. The host reads and writes the files itself, so their
// contents never cross the socket.
import type { Wilco } from '../../client/wilco.ts';
import { checkAttachable, type LocalFile, readAttachment } from '../../home/attachments.ts';
import { expandPath, type Home } from '../../home/home.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { type Attachment, checkFileCount } from '../../protocol/files.ts';
import { receivedFolder, saveReceived } from '../files/received.ts';
import { mayAttach } from '../runtimes/permissions.ts';
import type { Caller } from './caller.ts';

export interface FileRequest {
  home: Home;
  caller: Caller;
  /** `wilco` has the agent's full read access. `reader` reads only what the turn's origin may also read. */
  wilco: Wilco;
  reader: Wilco;
}

export async function uploadForCaller(
  { home, caller, wilco }: FileRequest,
  givenPaths: string[],
): Promise<Attachment[]> {
  if (caller.isSandboxed)
    throw new WilcoError(
      'auth_error',
      "The host reads no file for a sandboxed agent. Use the `wilco` on the agent's PATH.",
    );
  checkFileCount(givenPaths.length);
  const { allow, cwd, thread } = await caller.workContext();
  const received = thread && receivedFolder(home, wilco.pubkey, thread);
  const paths = givenPaths.map((path) => expandPath(path, cwd));
  for (const path of paths) {
    if (!mayAttach(path, { allow, cwd, home: home.dir, received })) {
      const cause = `${path} is not one of your own files, and only files in ${cwd} can be attached without approval.`;
      throw new WilcoError('auth_error', `${cause} Copy it there first.`);
    }
    checkAttachable(path);
  }
  const files: Attachment[] = [];
  for (const path of paths) files.push(await wilco.upload(await readAttachment(path)));
  return files;
}

export async function downloadForCaller(
  { home, caller, wilco, reader }: FileRequest,
  id: string,
): Promise<LocalFile[]> {
  const message = await reader.call('messages.get', { id });
  const folder = receivedFolder(home, wilco.pubkey, (await caller.workContext()).thread ?? message.thread);
  const files: LocalFile[] = [];
  for (const file of message.files) files.push({ ...file, path: await saveReceived(wilco, folder, file) });
  return files;
}

/** Throws unless the turn may read each file. Otherwise it could repost a file that its origin may not see. */
export async function checkMayReadFiles(reader: Wilco, files: Attachment[] = []): Promise<void> {
  checkFileCount(files.length);
  await Promise.all(files.map(({ sha256 }) => reader.call('files.get', { sha256 })));
}
