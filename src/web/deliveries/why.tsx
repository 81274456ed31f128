import './why.css';
import { type ReactNode, useState } from 'react';
import { step, type Traced } from '../../protocol/delivery-history.ts';
import { explain, explainNext } from '../../protocol/explain.ts';
import { Kind } from '../../protocol/kinds.ts';
import type { Steerable } from '../../protocol/operations/deliveries.ts';
import { formatElapsed } from '../../protocol/time.ts';
import { Logs } from '../agents/logs.tsx';
import { CopyButton } from '../ui/copy.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog } from '../ui/dialogs.tsx';
import { Loaded } from '../ui/states.tsx';
import { formatFull } from '../ui/time.ts';
import { Verbatim } from '../ui/verbatim.tsx';
import { Words } from '../ui/words.tsx';
import { useClock } from '../workspace/use-clock.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { Chain } from './chain.tsx';
import { Headline, lookOf } from './headline.tsx';
import { Mends } from './mends.tsx';

function Timeline({ story }: { story: Traced }): ReactNode {
  const clock = useClock(null);
  const next = explainNext(story, clock);
  return (
    <ol className="timeline" aria-label="Timeline">
      {story.trace.map((entry, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a trace only grows at its end
        <li key={index}>
          <span className="dot" data-tone={lookOf(entry)[0]} />
          <span className="grow">{step(story, entry, story.trace[index - 1])}</span>
          <time className="muted" dateTime={new Date(entry.at).toISOString()} title={formatFull(entry.at)}>
            {index === 0 ? clock.format(entry.at) : `+${formatElapsed(entry.at - story.createdAt)}`}
          </time>
        </li>
      ))}
      {next && (
        <li className="muted">
          <span className="dot" data-tone="quiet" />
          next: {next}
        </li>
      )}
    </ol>
  );
}

function Story({ story }: { story: Traced }): ReactNode {
  const { fix } = explain(story, useClock(null));
  return (
    <>
      <Timeline story={story} />
      {fix && (
        <p className="why-mend muted">
          <Words text={fix} />
        </p>
      )}
      {story.kept !== null && (
        <section className="stack tight">
          <div className="row">
            <h3 className="grow">The answer that was kept</h3>
            <CopyButton text={story.kept} label="Copy the answer" />
          </div>
          <Verbatim>{story.kept}</Verbatim>
        </section>
      )}
    </>
  );
}

/** What `wilco why` tells, for one delivery and for each other one of its chain. */
export default function WhyDialog({ delivery }: { delivery: Steerable }): ReactNode {
  const { me, agents } = useWorkspace();
  const [id, setId] = useState(delivery.id);
  const refreshOn = [Kind.receipt, Kind.statusHint];
  const why = useOperation('why', { id }, { refreshOn, keepPrevious: true });
  const chain = useOperation('deliveries.chain', { delivery: delivery.id }, { refreshOn });
  const shown = chain.data?.asks.find((ask) => ask.id === id) ?? delivery;
  const agent = agents.find(({ name, owner, type }) => name === shown.to && owner === me.name && type === 'hosted');
  return (
    <Dialog wide title={`From ${shown.from} to ${shown.to}`} onClose={closeDialog}>
      <div className="why-now">
        <Headline delivery={shown} />
        <div className="row">
          <Mends key={id} delivery={shown} />
        </div>
      </div>
      <Loaded query={why}>{({ deliveries }) => deliveries.map((it) => <Story key={it.id} story={it} />)}</Loaded>
      <Loaded query={chain}>{(tree) => <Chain {...tree} chosen={id} onChoose={setId} />}</Loaded>
      {agent && shown.attempt > 0 && <Logs key={id} agent={agent} turn={id} />}
    </Dialog>
  );
}
