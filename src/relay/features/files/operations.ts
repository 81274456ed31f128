import type { ReadAct } from '../../../policy/act.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import type { StoredFile } from '../../../store/file-records.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import { fileView, readActFor, visibleFile } from './attachments.ts';

/** The file, and the act by which to read its bytes. */
export function findFile({ node, caller }: Call, sha256: string): Promise<{ file: StoredFile; act: ReadAct }> {
  return node.store.read(caller, { type: 'readAcrossChannels' }, ({ data }) => {
    const file = visibleFile(data, caller, sha256);
    if (file) return { file, act: readActFor(data, file) };
    throw new WilcoError('not_found', `No message that you can read holds the file ${shortId(sha256)}.`);
  });
}

export const fileHandlers: OperationHandlers<'files.get'> = {
  'files.get': async (call, { sha256 }) =>
    fileView(call.node.addresses.url, sha256, (await findFile(call, sha256)).file),
};
