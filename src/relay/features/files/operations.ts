import { WilcoError } from '../../../protocol/errors.ts';
import { shortId } from '../../../protocol/explain.ts';
import type { StoredFile } from '../../../store/file-records.ts';
import type { Call, OperationHandlers } from '../../core/operation.ts';
import { fileView, visibleFile } from './attachments.ts';

export async function findFile({ node, caller }: Call, sha256: string): Promise<StoredFile> {
  const file = await node.store.read((data) => visibleFile(data, caller, sha256));
  if (file) return file;
  throw new WilcoError('not_found', `No message that you can read holds the file ${shortId(sha256)}.`);
}

export const fileOperations: OperationHandlers<'files.get'> = {
  'files.get': async (call, { sha256 }) => fileView(call.node.addresses.url, sha256, await findFile(call, sha256)),
};
