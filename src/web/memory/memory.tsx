// An agent's memory, for its owner. It is decrypted here, in the browser.
import './memory.css';
import { useQuery } from '@tanstack/react-query';
import { Pencil, Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { CORE_SLUG, type MemoryEntry } from '../../protocol/memory.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Collapsible } from '../ui/collapsible.tsx';
import { showConfirmation, showDialog } from '../ui/dialogs.tsx';
import { Loaded } from '../ui/states.tsx';
import { formatDateTime } from '../ui/time.ts';
import { Verbatim } from '../ui/verbatim.tsx';
import { useSession } from '../workspace/session.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { MemoryEntryDialog } from './entry-dialog.tsx';

interface Props {
  agent: AgentView;
}

const isShort = (value: string): boolean => value.length <= 600 && value.split('\n').length <= 8;

function MemoryEntryRow({ agent, entry }: Props & { entry: MemoryEntry }): ReactNode {
  const memory = useSession().wilco.memory(agent.pubkey);
  const { slug, value, at, by } = entry;
  const edit = (): void => showDialog(<MemoryEntryDialog memory={memory} entry={entry} />);
  const confirmRemoval = (): void =>
    showConfirmation(
      { title: `Remove ${slug}?`, verb: 'Remove', onConfirm: () => memory.remove(slug) },
      `This cannot be undone. If ${agent.name} has already read it in a session, that session will still know it.`,
    );
  const text = <Verbatim>{value}</Verbatim>;
  return (
    <li>
      <div className="grow stack tight">
        <div className="row">
          <div className="grow">
            <b className="slug">{slug}</b>{' '}
            <span className="muted small-text">
              by {by === 'owner' ? 'you' : agent.name}, {formatDateTime(at)}
            </span>
          </div>
          {agent.type !== 'outside' && <IconButton small icon={Pencil} label={`Edit ${slug}`} onClick={edit} />}
          <IconButton small icon={Trash2} label={`Remove ${slug}`} onClick={confirmRemoval} />
        </div>
        {isShort(value) ? text : <Collapsible summary={value.slice(0, 200)}>{text}</Collapsible>}
      </div>
    </li>
  );
}

function MemoryEntries({ agent }: Props): ReactNode {
  const memory = useSession().wilco.memory(agent.pubkey);
  const query = useQuery({
    queryKey: ['memory', agent.pubkey],
    queryFn: () => memory.list(),
    meta: { refreshOn: ['memory'] },
  });
  const hasCore = query.data?.some(({ slug }) => slug === CORE_SLUG);
  const add = (): void => showDialog(<MemoryEntryDialog memory={memory} entry={hasCore ? '' : CORE_SLUG} />);
  return (
    <section className="memory stack tight" aria-label="Memory">
      <div className="row">
        <h2 className="grow">Memory</h2>
        {agent.type !== 'outside' && (
          <Button small icon={Plus} onClick={add}>
            Add
          </Button>
        )}
      </div>
      <p className="muted small-text">
        Only you and {agent.name} can read it.{agent.type !== 'outside' && ' It is used only in work that you started.'}
      </p>
      <Loaded query={query} empty={<p className="muted">No entries yet.</p>}>
        {(entries) => (
          <ul className="list">
            {entries.map((entry) => (
              <MemoryEntryRow key={entry.slug} agent={agent} entry={entry} />
            ))}
          </ul>
        )}
      </Loaded>
    </section>
  );
}

export const AgentMemory = ({ agent }: Props): ReactNode =>
  useWorkspace().me.name === agent.owner && <MemoryEntries agent={agent} />;
