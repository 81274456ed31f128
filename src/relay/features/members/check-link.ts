// Tells whether a link still works, without using it up.
import type { OperationHandlers } from '../../core/operation.ts';
import { requireValidLink } from './links.ts';

export const checkLinkHandlers: OperationHandlers<'links.check'> = {
  'links.check'({ node, caller }, { code, type }) {
    node.rates.take('claim', caller);
    // As in a claim, the code is the credential.
    return node.store.readAsRelay((tx) => {
      const { expiresAt, by } = requireValidLink(tx, caller, code, type);
      return { expiresAt, isYours: by === caller };
    });
  },
};
