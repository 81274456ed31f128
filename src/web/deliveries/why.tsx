import './why.css';
import { type ReactNode, useState } from 'react';
import { formatTraceEntry, type TracedDelivery } from '../../protocol/delivery-history.ts';
import { explain, explainNext } from '../../protocol/explain.ts';
import { explainExternal } from '../../protocol/external.ts';
import type { SteerableDelivery } from '../../protocol/operations/deliveries.ts';
import { formatElapsed } from '../../protocol/time.ts';
import { Logs } from '../agents/logs.tsx';
import { CopyButton } from '../ui/copy.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog } from '../ui/dialogs.tsx';
import { Loaded } from '../ui/states.tsx';
import { TextWithCode } from '../ui/text.tsx';
import { formatFullDateTime } from '../ui/time.ts';
import { Verbatim } from '../ui/verbatim.tsx';
import { useClock } from '../workspace/use-clock.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { DeliveryActions } from './actions.tsx';
import { Chain } from './chain.tsx';
import { Headline, toneAndIconFor } from './headline.tsx';

function Timeline({ delivery }: { delivery: TracedDelivery }): ReactNode {
  const clock = useClock(null);
  const next = explainNext(delivery, clock);
  return (
    <ol className="timeline" aria-label="Timeline">
      {delivery.trace.map((change, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a trace only grows at its end
        <li key={index}>
          <span className="dot" data-tone={toneAndIconFor(change)[0]} />
          <span className="grow">{formatTraceEntry(delivery, change, delivery.trace[index - 1])}</span>
          <time className="muted" dateTime={new Date(change.at).toISOString()} title={formatFullDateTime(change.at)}>
            {index === 0 ? clock.format(change.at) : `+${formatElapsed(change.at - delivery.createdAt)}`}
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

function DeliveryHistory({ delivery }: { delivery: TracedDelivery }): ReactNode {
  const { fix } = explain(delivery, useClock(null));
  return (
    <>
      {delivery.external && <p className="muted">{explainExternal(delivery.external)}</p>}
      <Timeline delivery={delivery} />
      {fix && (
        <p className="why-fix muted">
          <TextWithCode text={fix} />
        </p>
      )}
      {delivery.kept !== null && (
        <section className="stack tight">
          <div className="row">
            <h3 className="grow">The answer that could not be posted</h3>
            <CopyButton text={delivery.kept} label="Copy the answer" />
          </div>
          <Verbatim>{delivery.kept}</Verbatim>
        </section>
      )}
    </>
  );
}

/** Shows what `wilco why` prints, for a delivery and for any other delivery in its chain. */
export default function WhyDialog({ delivery }: { delivery: SteerableDelivery }): ReactNode {
  const { me, agents } = useWorkspace();
  const [id, setId] = useState(delivery.id);
  const refreshOn = ['delivery', 'channel', 'availability'] as const;
  const why = useOperation('why', { id }, { refreshOn, keepPrevious: true });
  const chain = useOperation('deliveries.chain', { delivery: delivery.id }, { refreshOn });
  const shown = chain.data?.asks.find((ask) => ask.id === id) ?? delivery;
  const agent = agents.find(({ name, owner, type }) => name === shown.to && owner === me.name && type === 'hosted');
  return (
    <Dialog wide title={`From ${shown.from} to ${shown.to}`} onClose={closeDialog}>
      <div className="why-status">
        <Headline delivery={shown} />
        <div className="row">
          <DeliveryActions key={id} delivery={shown} />
        </div>
      </div>
      <Loaded query={why}>
        {({ deliveries }) => deliveries.map((it) => <DeliveryHistory key={it.id} delivery={it} />)}
      </Loaded>
      <Loaded query={chain}>{(tree) => <Chain {...tree} chosen={id} onChoose={setId} />}</Loaded>
      {agent && shown.attempt > 0 && <Logs key={id} agent={agent} turn={id} />}
    </Dialog>
  );
}
