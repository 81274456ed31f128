import { MINUTE } from '../../protocol/time.ts';
import type { RelayNode } from '../core/node.ts';
import { type Signer, signerOf } from '../core/signer.ts';
import type { Transaction } from '../core/transaction.ts';

/** Throws if the token has ended. Its use is written at most once a minute, since a waiting script calls every second. */
export async function admitToken(node: RelayNode, token: string): Promise<Signer> {
  const signer = signerOf(node, token);
  const { store } = signer.node;
  const isRecorded = ({ data, now }: Transaction): boolean =>
    Math.abs(now - (data.tokenUses.get(token)?.at ?? 0)) < MINUTE;
  if (await store.readAsRelay(isRecorded)) return signer;
  await store.writeAsRelay((tx) => {
    if (!isRecorded(tx)) tx.data.tokenUses.put({ id: token, at: Math.floor(tx.now) });
  });
  return signer;
}
