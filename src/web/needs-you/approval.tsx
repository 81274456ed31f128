import { ShieldQuestion } from 'lucide-react';
import type { ReactNode } from 'react';
import { decide } from '../../client/control.ts';
import { exactly } from '../../protocol/control.ts';
import type { ApprovalView } from '../../protocol/shapes.ts';
import { Button } from '../ui/button.tsx';
import { formatMoment } from '../ui/time.ts';
import { Verbatim } from '../ui/verbatim.tsx';
import { useSession } from '../workspace/session.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { Card, Quote } from './card.tsx';
import { titles } from './titles.ts';

/** Nothing, where the owner cannot read what their agent was asked. */
function Occasion({ id }: { id: string }): ReactNode {
  const [delivery] = useOperation('deliveries', { id }).data?.deliveries ?? [];
  const message = useOperation('messages.get', { id: delivery?.message ?? '' }, { enabled: !!delivery }).data;
  return delivery && message && <Quote delivery={delivery} text={message.text} />;
}

export function Approval({ request }: { request: ApprovalView }): ReactNode {
  const { wilco } = useSession();
  const { agent, command, since, deniedAt } = request;
  const actions = (
    <>
      <Button variant="primary" onClick={() => decide(wilco, request, 'approve')}>
        Approve
      </Button>
      <Button onClick={() => decide(wilco, request, 'approve', true)} title={`${agent} may run exactly this unasked`}>
        Always approve
      </Button>
      <Button onClick={() => decide(wilco, request, 'deny')}>Deny</Button>
      <span className="muted">With no decision it is denied at {formatMoment(deniedAt)}.</span>
    </>
  );
  return (
    <Card icon={ShieldQuestion} tone="warn" title={titles.approvals(request)} since={since} actions={actions}>
      <Occasion id={request.delivery} />
      <Verbatim>{exactly(command)}</Verbatim>
    </Card>
  );
}
