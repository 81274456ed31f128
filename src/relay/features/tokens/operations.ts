// The operations with which people create, list and revoke their tokens.
import { didYouMean } from '../../../protocol/did-you-mean.ts';
import type { Directory } from '../../../protocol/directory.ts';
import { Refusal, WilcoError } from '../../../protocol/errors.ts';
import { normalizeHandle } from '../../../protocol/handles.ts';
import { verifyDigest } from '../../../protocol/keys.ts';
import type { TokenView } from '../../../protocol/operations/tokens.ts';
import { readGrant } from '../../../protocol/token-grant.ts';
import { isLive, type Token } from '../../../protocol/tokens.ts';
import { findMember } from '../../core/lookup.ts';
import type { OperationHandlers } from '../../core/operation.ts';
import { checkSize } from '../../core/size-limits.ts';
import type { Transaction } from '../../core/transaction.ts';
import { createToken } from './create.ts';
import { revokeToken } from './revoke.ts';

function tokenView({ directory, data, now }: Transaction, token: Token): TokenView {
  const { pubkey, name, owner, channels, createdAt, expiresAt } = token;
  return {
    name,
    by: directory.nameOf(owner),
    agents: Object.keys(channels).flatMap((agent) => directory.agent(agent)?.name ?? []),
    createdAt,
    expiresAt,
    expired: !isLive(token, now),
    lastUsedAt: data.tokenUses.get(pubkey)?.at ?? null,
  };
}

/** Reads `NAME`, `OWNER/NAME`, or `token:OWNER/NAME` as it is shown beside an ask. */
function parseTokenName(directory: Directory, caller: string, typed: string): { owner: string; name: string } {
  const [, handle, name = typed] = /^(?:token:)?([^/]+)\/(.*)$/.exec(typed.trim()) ?? [];
  return { owner: handle === undefined ? caller : findMember(directory, handle).pubkey, name: normalizeHandle(name) };
}

function findToken(directory: Directory, { owner, name }: { owner: string; name: string }): Token {
  const tokens = directory.tokensOf(owner);
  const found = tokens.find((token) => token.name === name);
  if (found) return found;
  const nearest = didYouMean(
    name,
    tokens.map((token) => token.name),
  );
  const problem = `${directory.nameOf(owner)} has no token called ${name}.${nearest}`;
  throw new WilcoError('not_found', `${problem} Run \`wilco tokens list\` to see the tokens.`);
}

export const tokenHandlers: OperationHandlers<`tokens.${'create' | 'list' | 'revoke'}`> = {
  'tokens.create'({ node, caller, key }, { grant: event, proof }) {
    node.rates.take('write', caller);
    checkSize(event);
    const grant = event.pubkey === key ? readGrant(event) : undefined;
    // Without the proof, anyone could register a key that is someone else's, and so keep its holder out.
    if (!grant || !verifyDigest(proof, event.id, grant.pubkey))
      throw new Refusal('invalid', 'a grant must be signed by your key, and its id by the token');
    return node.store.write(caller, { type: 'createToken', agents: grant.agents }, (tx) =>
      tokenView(tx, createToken(tx, caller, grant, event)),
    );
  },

  'tokens.list': ({ node, caller }, { all }) =>
    node.store.read(caller, { type: all ? 'readAllTokens' : 'readOwn' }, (tx) => {
      const people = tx.directory.findMembers('person');
      return (all ? people.map(({ pubkey }) => pubkey) : [caller])
        .flatMap((owner) => tx.directory.tokensOf(owner).map((token) => tokenView(tx, token)))
        .sort((a, b) => a.by.localeCompare(b.by) || a.name.localeCompare(b.name));
    }),

  'tokens.revoke'({ node, caller }, { name }) {
    node.rates.take('write', caller);
    const named = parseTokenName(node.store.directory, caller, name);
    return node.store.write(caller, { type: 'revokeToken', owner: named.owner }, (tx) => {
      const token = findToken(tx.directory, named);
      const view = tokenView(tx, token);
      revokeToken(tx, token, caller, 'request');
      return view;
    });
  },
};
