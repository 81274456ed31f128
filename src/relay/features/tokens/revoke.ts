import type { TokenRevocationCause } from '../../../protocol/audit.ts';
import type { Token } from '../../../protocol/tokens.ts';
import type { Transaction } from '../../core/transaction.ts';

/** Its open asks are cancelled too, since whoever has stolen a token may have queued work with it. */
export function revokeToken(tx: Transaction, token: Token, actor: string, cause: TokenRevocationCause): void {
  const { pubkey, owner, channels } = token;
  const open = Object.values(channels).flatMap((channel) => tx.data.deliveries.where('asked_in', channel));
  for (const { id, chain } of open)
    if (chain.token === pubkey) tx.ledger.cancel(id, 'by_request', 'its token was revoked');
  tx.putIdentity({ ...token, removed: true });
  tx.data.tokenUses.remove(pubkey);
  tx.audit({ type: 'token_revoked', actor: tx.party(actor), subject: tx.party(pubkey), owner: tx.party(owner), cause });
}

export function revokeTokensOf(tx: Transaction, owner: string, actor: string, cause: TokenRevocationCause): void {
  for (const token of tx.directory.tokensOf(owner)) revokeToken(tx, token, actor, cause);
}
