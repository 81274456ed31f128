import './logs.css';
import { RefreshCw, ScrollText } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { fetchAgentLogs } from '../../client/hosting.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { CopyButton } from '../ui/copy.tsx';
import { InlineError, Loading } from '../ui/states.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { useHostReply } from './use-host-reply.ts';

interface LogsProps {
  agent: AgentView;
  /** A delivery id. If given, that turn's transcript is shown instead of the logs. */
  turn?: string;
}

const MAX_LINES = 300;

const scrollToEnd = (element: HTMLElement | null): void => element?.scrollTo(0, element.scrollHeight);

function LogViewer({ agent, turn, title }: LogsProps & { title: string }): ReactNode {
  const { data, error, refetch } = useHostReply(['logs', agent.pubkey, turn], (wilco) =>
    fetchAgentLogs(wilco, agent.pubkey, { lines: MAX_LINES, turn }),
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
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable area must be reachable by keyboard
        <section key={data} ref={scrollToEnd} className="logs" aria-label={title} tabIndex={0}>
          <Verbatim>{data}</Verbatim>
        </section>
      )}
    </section>
  );
}

/** Only the agent's owner can read logs. They are fetched from the host when the user clicks the button. */
export function Logs(props: LogsProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const title = props.turn ? 'Transcript' : 'Logs';
  if (isOpen) return <LogViewer {...props} title={title} />;
  return (
    <div>
      <Button icon={ScrollText} onClick={() => setOpen(true)}>
        Show {title.toLowerCase()}
      </Button>
    </div>
  );
}
