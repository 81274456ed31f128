// The operation that reads the audit trail. Entries are written where each change is made, by `tx.audit`.
import { describeChange } from '../../../protocol/audit.ts';
import { didYouMean } from '../../../protocol/did-you-mean.ts';
import type { Directory } from '../../../protocol/directory.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import { handleSchema, normalizeHandle } from '../../../protocol/handles.ts';
import type { AuditQueries } from '../../../store/audit-trail.ts';
import type { OperationHandlers } from '../../core/operation.ts';

/** Unlike other look-ups, this finds those who were removed, and those who have another handle by now. */
async function findKeys(directory: Directory, audit: AuditQueries, typed: string): Promise<string[]> {
  const name = normalizeHandle(typed);
  if (directory.identities.has(directory.accountOf(name))) return [directory.accountOf(name)];
  const known = [...directory.identities.values()];
  const earlier = handleSchema.safeParse(name).success ? await audit.keysNamed(name) : [];
  const named = known.filter((it) => it.type !== 'token' && (it.name === name || earlier.includes(it.pubkey)));
  if (named.length > 0) return named.map(({ pubkey }) => pubkey);
  const people = known.flatMap((it) => (it.type === 'person' ? it.name : []));
  throw new WilcoError('not_found', `Nobody here has been called @${name}.${didYouMean(name, people, '@')}`);
}

export const auditHandlers: OperationHandlers<'audit.list'> = {
  async 'audit.list'({ node, caller }, { person, limit, ...range }) {
    const { audit } = node.store.query(caller, { type: 'readAudit' });
    const keys = person === undefined ? undefined : await findKeys(node.store.directory, audit, person);
    const found = await audit.list({ ...range, keys, limit: limit + 1 });
    return {
      entries: found.slice(0, limit).map((entry) => ({ ...entry, text: describeChange(entry) })),
      hasMore: found.length > limit,
    };
  },
};
