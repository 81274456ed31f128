import './logs.css';
import { RefreshCw, ScrollText } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { logsOf } from '../../client/hosting.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { CopyButton } from '../ui/copy.tsx';
import { InlineError, Loading } from '../ui/states.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { useHostReply } from './use-host-reply.ts';

interface LogsProps {
  agent: AgentView;
  /** A delivery, for its transcript. */
  turn?: string;
}

const LINES = 300;

const scrollToEnd = (element: HTMLElement | null): void => element?.scrollTo(0, element.scrollHeight);

function Fetched({ agent, turn, title }: LogsProps & { title: string }): ReactNode {
  const { data, error, refetch } = useHostReply(['logs', agent.pubkey, turn], (wilco) =>
    logsOf(wilco, agent.pubkey, { lines: LINES, turn }),
  );
  return (
    <section className="stack tight">
      <div className="row">
        <h3 className="grow">{title}</h3>
        {data !== undefined && <CopyButton text={data} />}
        <IconButton small autoFocus icon={RefreshCw} label="Refresh" onClick={() => refetch()} />
      </div>
      <InlineError error={error} />
      {data === undefined ? (
        !error && <Loading />
      ) : (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
        <section key={data} ref={scrollToEnd} className="logs" aria-label={title} tabIndex={0}>
          <Verbatim>{data}</Verbatim>
        </section>
      )}
    </section>
  );
}

/** For the owner. They come from the host, and only when asked for. */
export function Logs(props: LogsProps): ReactNode {
  const [isWanted, setWanted] = useState(false);
  const title = props.turn ? 'Transcript' : 'Logs';
  if (isWanted) return <Fetched {...props} title={title} />;
  return (
    <div>
      <Button icon={ScrollText} onClick={() => setWanted(true)}>
        Show {title.toLowerCase()}
      </Button>
    </div>
  );
}
