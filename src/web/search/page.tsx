import './search.css';
import { Search, SearchX } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { Link, useLocation, useSearchParams } from 'wouter';
import type { MessageView } from '../../protocol/shapes.ts';
import { formatChannelTitle, MemberAvatar } from '../channels/labels.tsx';
import { paths } from '../paths.ts';
import { Button } from '../ui/button.tsx';
import { Page } from '../ui/page.tsx';
import { EmptyState, Loaded } from '../ui/states.tsx';
import { formatDateTime } from '../ui/time.ts';
import { useDebounced } from '../ui/use-debounced.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { useWorkspace } from '../workspace/workspace.tsx';

const PAGE_SIZE = 30;
const MAX_RESULTS = 300;

/** The part of a text around the first search term, with every term highlighted. */
function Excerpt({ text, query }: { text: string; query: string }): ReactNode {
  const termPattern = new RegExp(`(${query.match(/[\p{L}\p{N}]+/gu)?.join('|') ?? '$^'})`, 'iu');
  const start = Math.max(0, text.search(termPattern) - 80);
  const pieces = text.slice(start, start + 280).split(termPattern);
  return (
    <span className="excerpt" dir="auto">
      {start > 0 && '…'}
      {/* biome-ignore lint/suspicious/noArrayIndexKey: the pieces of one text never move */}
      {pieces.map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece))}
      {text.length > start + 280 && '…'}
    </span>
  );
}

function SearchResult({ message, query }: { message: MessageView; query: string }): ReactNode {
  const { me, channels } = useWorkspace();
  const channel = channels.find(({ id }) => id === message.channel);
  const where = [
    channel && formatChannelTitle(channel, me),
    message.replyTo && 'in a thread',
    formatDateTime(message.at),
  ];
  return (
    <Link className="search-result" href={paths.message(message.id)}>
      <MemberAvatar name={message.from} />
      <span className="grow">
        <b>{message.from}</b> <span className="muted small-text">{where.filter(Boolean).join(' · ')}</span>
        <Excerpt text={[message.text, ...message.files.map(({ name }) => name)].join(' ')} query={query} />
      </span>
    </Link>
  );
}

export default function SearchPage(): ReactNode {
  const { me, channels } = useWorkspace();
  const [, navigate] = useLocation();
  const typed = useSearchParams()[0].get('q') ?? '';
  const text = useDebounced(typed.trim(), 200);
  const [channel, setChannel] = useState('');
  const [limit, setLimit] = useState(PAGE_SIZE);
  const query = useOperation(
    'search',
    { text, limit, channel: channel || undefined },
    { enabled: text !== '', keepPrevious: true },
  );
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => field.current?.focus(), []);

  return (
    <Page narrow title="Search">
      <search className="search-fields">
        <input
          ref={field}
          className="input"
          type="search"
          aria-label="Search messages"
          placeholder="Search messages"
          value={typed}
          onChange={({ target }) => navigate(paths.search(target.value), { replace: true })}
        />
        <select
          className="input"
          aria-label="Where"
          value={channel}
          onChange={({ target }) => setChannel(target.value)}
        >
          <option value="">Everywhere</option>
          {channels.map((it) => (
            <option key={it.id} value={it.id}>
              {formatChannelTitle(it, me)}
            </option>
          ))}
        </select>
      </search>
      {text === '' ? (
        <EmptyState icon={Search} title="Search every message that you can read">
          Search finds the messages that contain all the words you type.
        </EmptyState>
      ) : (
        <Loaded
          query={query}
          empty={
            <EmptyState icon={SearchX} title="No message contains all of these words">
              Only complete words match. Try fewer or different words.
            </EmptyState>
          }
        >
          {(messages) => (
            <>
              {messages.map((message) => (
                <SearchResult key={message.id} message={message} query={text} />
              ))}
              {messages.length === limit && limit < MAX_RESULTS && (
                <Button onClick={() => setLimit(limit + PAGE_SIZE)}>Show more</Button>
              )}
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}
