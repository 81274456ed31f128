import { proofDigest } from '../../../protocol/proof.ts';
import type { OperationHandlers } from '../../core/operation.ts';

export const proofOperations: OperationHandlers<'prove'> = {
  async prove({ node: { store, schnorr }, caller, host }, { nonce }) {
    const [sig = ''] = await schnorr.sign([proofDigest(host ?? caller, nonce)]);
    const restoration = await store.read((data) => data.restorations.get(store.head.log_id));
    return { sig, restoredFrom: restoration?.from ?? null };
  },
};
