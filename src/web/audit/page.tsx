// The audit trail, a page at a time. The filter and the page are kept in the URL.
import './audit.css';
import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation, useSearchParams } from 'wouter';
import type { AuditEntry } from '../../protocol/audit.ts';
import { ShortKey } from '../account/short-key.tsx';
import { paths } from '../paths.ts';
import { Page } from '../ui/page.tsx';
import { EmptyState, Loaded } from '../ui/states.tsx';
import { formatDay, formatFullDateTime, formatTime, isSameDay } from '../ui/time.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { useWorkspace } from '../workspace/workspace.tsx';

const PAGE_SIZE = 50;

function Entries({ entries }: { entries: AuditEntry[] }): ReactNode {
  const days = entries.filter(({ at }, index) => entries.findIndex((it) => isSameDay(it.at, at)) === index);
  return days.map((day) => (
    <section key={new Date(day.at).toDateString()}>
      <h2 className="list-title">{formatDay(day.at)}</h2>
      <ol className="list">
        {entries
          .filter(({ at }) => isSameDay(at, day.at))
          .map(({ seq, at, text, ...change }) => (
            <li key={seq}>
              <time className="muted small-text" dateTime={new Date(at).toISOString()} title={formatFullDateTime(at)}>
                {formatTime(at)}
              </time>
              <span>
                {text}
                {'key' in change && (
                  <span className="muted">
                    . The new key is <ShortKey pubkey={change.key} />
                  </span>
                )}
              </span>
            </li>
          ))}
      </ol>
    </section>
  ));
}

/** Offers the present members, and those who are gone but named on this page. */
function PersonFilter({ person = '', entries }: { person?: string; entries: AuditEntry[] }): ReactNode {
  const { members } = useWorkspace();
  const [, navigate] = useLocation();
  const names = new Set([
    ...members.flatMap(({ type, name }) => (type === 'person' ? name : [])),
    ...entries.flatMap((it) => (it.type === 'member_removed' || it.type === 'member_left' ? it.subject.name : [])),
    ...(person ? [person] : []),
  ]);
  return (
    <select
      className="input"
      aria-label="Person"
      value={person}
      onChange={({ target }) => navigate(paths.audit({ person: target.value }), { replace: true })}
    >
      <option value="">Everyone</option>
      {[...names].sort().map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}

export default function AuditPage(): ReactNode {
  const [search] = useSearchParams();
  const person = search.get('person') || undefined;
  const beforeSeq = Number(/^[1-9]\d{0,14}$/.exec(search.get('before') ?? '')?.[0]) || undefined;
  const query = useOperation('audit.list', { person, beforeSeq, limit: PAGE_SIZE }, { refreshOn: ['audit'] });
  return (
    // The key makes each page start at the top.
    <Page key={beforeSeq} narrow title="Audit trail">
      <div className="audit">
        <header>
          <p className="muted">Who changed the members, roles, keys, invites, hosts and agents.</p>
          <PersonFilter person={person} entries={query.data?.entries ?? []} />
        </header>
        <Loaded query={query}>
          {({ entries, hasMore }) => (
            <>
              {entries.length === 0 && <EmptyState icon={ScrollText} title="No changes are recorded" />}
              <Entries entries={entries} />
              <footer className="row">
                {beforeSeq && (
                  <Link className="button" href={paths.audit({ person })}>
                    Newest
                  </Link>
                )}
                {hasMore && (
                  <Link className="button" href={paths.audit({ person, before: `${entries.at(-1)?.seq}` })}>
                    Older
                  </Link>
                )}
              </footer>
            </>
          )}
        </Loaded>
      </div>
    </Page>
  );
}
