import { ShieldQuestion } from 'lucide-react';
import type { ReactNode } from 'react';
import { decideApproval } from '../../client/control.ts';
import { escapeControlCharacters } from '../../protocol/control.ts';
import type { DeliveryView } from '../../protocol/delivery.ts';
import type { ApprovalView } from '../../protocol/shapes.ts';
import { Button } from '../ui/button.tsx';
import { formatDateTime } from '../ui/time.ts';
import { Verbatim } from '../ui/verbatim.tsx';
import { useSession } from '../workspace/session.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { Card, Quote } from './card.tsx';
import { cardTitles } from './titles.ts';

function DeliveryQuote({ delivery }: { delivery: DeliveryView }): ReactNode {
  const message = useOperation('messages.get', { id: delivery.message }).data;
  return message && <Quote delivery={delivery} text={message.text} />;
}

/** Quotes the ask that led to the request. Renders nothing if the user cannot read that ask. */
export function AskQuote({ id }: { id: string }): ReactNode {
  const [delivery] = useOperation('deliveries', { id }).data?.deliveries ?? [];
  return delivery && <DeliveryQuote delivery={delivery} />;
}

export function ApprovalCard({ request }: { request: ApprovalView }): ReactNode {
  const { wilco } = useSession();
  const { agent, command, since, deniedAt } = request;
  const actions = (
    <>
      <Button variant="primary" onClick={() => decideApproval(wilco, request, 'approve')}>
        Approve
      </Button>
      <Button
        onClick={() => decideApproval(wilco, request, 'approve', true)}
        title={`Let ${agent} run exactly this command without asking`}
      >
        Always approve
      </Button>
      <Button onClick={() => decideApproval(wilco, request, 'deny')}>Deny</Button>
      <span className="muted">If you do not decide, it will be denied at {formatDateTime(deniedAt)}.</span>
    </>
  );
  return (
    <Card icon={ShieldQuestion} tone="warn" title={cardTitles.approvals(request)} since={since} actions={actions}>
      <AskQuote id={request.delivery} />
      <Verbatim>{escapeControlCharacters(command)}</Verbatim>
    </Card>
  );
}
