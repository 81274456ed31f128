import { ShieldQuestion } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import { Link } from 'wouter';
import { decideApproval } from '../../client/control.ts';
import { type ApprovalView, CONNECTION_SCOPE, describeRequester } from '../../protocol/approvals.ts';
import { escapeControlCharacters } from '../../protocol/control.ts';
import type { DeliveryView } from '../../protocol/delivery.ts';
import { describeRuleScope, type Rule } from '../../protocol/rules.ts';
import { paths } from '../paths.ts';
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

/** The request comes with the approval, because it may be from a DM that the owner cannot read. */
function RequestQuote({ approval }: { approval: ApprovalView }): ReactNode {
  const { message, request } = approval;
  const source = `Asked by ${describeRequester(approval)}`;
  return (
    <blockquote className="need-quote">
      {message ? <Link href={paths.message(message)}>{source}</Link> : <span className="muted">{source}</span>}
      {request !== null && <p>{escapeControlCharacters(request)}</p>}
    </blockquote>
  );
}

function RuleNote({ id, rule }: { id: string; rule: Rule }): ReactNode {
  return (
    <p id={id} className="muted need-note">
      “Always approve” allows{' '}
      {rule.kind === 'exact' ? (
        'only this exact text'
      ) : (
        <>
          {describeRuleScope(rule)} <code>{escapeControlCharacters(rule.pattern)}</code>
        </>
      )}
      , whoever asks.
    </p>
  );
}

export function ApprovalCard({ request }: { request: ApprovalView }): ReactNode {
  const { wilco } = useSession();
  const { kind, command, directory, rule, since, deniedAt } = request;
  const noteId = useId();
  const actions = (
    <>
      <Button variant="primary" onClick={() => decideApproval(wilco, request, 'approve')}>
        Approve
      </Button>
      <Button onClick={() => decideApproval(wilco, request, 'approve', true)} aria-describedby={noteId}>
        Always approve
      </Button>
      <Button onClick={() => decideApproval(wilco, request, 'deny')}>Deny</Button>
      <span className="muted">If you do not decide, it will be denied at {formatDateTime(deniedAt)}.</span>
    </>
  );
  return (
    <Card icon={ShieldQuestion} tone="warn" title={cardTitles.approvals(request)} since={since} actions={actions}>
      <RequestQuote approval={request} />
      {directory !== null && (
        <p className="muted need-note">
          In <code>{escapeControlCharacters(directory)}</code>
        </p>
      )}
      <Verbatim>{escapeControlCharacters(command)}</Verbatim>
      {kind === 'network' && <p className="muted need-note">“Approve” allows {CONNECTION_SCOPE}.</p>}
      <RuleNote id={noteId} rule={rule} />
    </Card>
  );
}
