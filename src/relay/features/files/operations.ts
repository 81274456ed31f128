// Looks up a file by its hash.
import type { ReadAct } from '../../../policy/act.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import type { StoredFile } from '../../../store/file-records.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import { retentionHint } from '../../core/retention.ts';
import { fileReadAct, fileView, findVisibleFile } from './attachments.ts';

/** Returns the file, and the act that authorizes reading its bytes. */
export function findFile({ node, caller }: Call, sha256: string): Promise<{ file: StoredFile; act: ReadAct }> {
  const type = node.store.directory.token(caller) ? 'readOwn' : 'readAcrossChannels';
  return node.store.read(caller, { type }, (tx) => {
    const { data } = tx;
    const file = findVisibleFile(data, caller, sha256);
    if (file) return { file, act: fileReadAct(data, caller, file) };
    const hint = retentionHint(tx, 'files');
    throw new WilcoError(
      'not_found',
      `The file ${shortId(sha256)} is not attached to any message that you can read.${hint}`,
    );
  });
}

export const fileHandlers: OperationHandlers<'files.get'> = {
  'files.get': async (call, { sha256 }) =>
    fileView(call.node.addresses.url, sha256, (await findFile(call, sha256)).file),
};
