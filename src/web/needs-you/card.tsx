import './needs-you.css';
import type { LucideIcon } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import { Link } from 'wouter';
import type { DeliveryView } from '../../protocol/delivery.ts';
import type { QuotedDelivery } from '../../protocol/operations/deliveries.ts';
import { formatSpan, SECOND } from '../../protocol/time.ts';
import { Attachments } from '../files/attachments.tsx';
import { paths } from '../paths.ts';
import { InlineError } from '../ui/states.tsx';
import type { Tone } from '../ui/status.tsx';
import { formatFullDateTime } from '../ui/time.ts';
import { useClock } from '../workspace/use-clock.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { useWorkspace } from '../workspace/workspace.tsx';

interface CardProps {
  icon: LucideIcon;
  tone: Tone;
  title: string;
  since: number | undefined;
  actions?: ReactNode;
  children: ReactNode;
}

/**
 * A card disappears once it is handled. Move the focus to a neighbouring card, never to a button that Enter would
 * press.
 */
function moveFocusOnUnmount(card: HTMLElement | null): () => void {
  return () => {
    if (!card?.contains(document.activeElement)) return;
    const neighbour = card.nextElementSibling ?? card.previousElementSibling ?? card.closest('.needs');
    if (neighbour instanceof HTMLElement) neighbour.focus();
  };
}

export function Card({ icon: Icon, tone, title, since, actions, children }: CardProps): ReactNode {
  const { now } = useClock(5 * SECOND);
  const id = useId();
  return (
    <article ref={moveFocusOnUnmount} tabIndex={-1} className="need stack tight" aria-labelledby={id}>
      <header className="row">
        <span className="need-icon" data-tone={tone}>
          <Icon />
        </span>
        <h2 id={id} className="grow">
          {title}
        </h2>
        {since !== undefined && (
          <time className="muted" title={formatFullDateTime(since)}>
            {now - since < 60 * SECOND ? 'just now' : `${formatSpan(now - since)} ago`}
          </time>
        )}
      </header>
      {children}
      {actions && <footer>{actions}</footer>}
    </article>
  );
}

/** The start of a delivery's message, with a link to it. */
export function Quote({ delivery, text, full }: { delivery: DeliveryView; text: string; full?: boolean }): ReactNode {
  const channel = useWorkspace().channels.find(({ id }) => id === delivery.channel);
  const channelLabel =
    channel?.type === 'stream' ? `#${channel.name}` : channel?.type === 'solo' ? 'a Solo chat' : 'a DM';
  return (
    <blockquote className="need-quote">
      <Link href={paths.message(delivery.message)}>
        {delivery.automatic ? 'The request' : delivery.from} in {channelLabel}
      </Link>
      <p className={full ? undefined : 'clamped'}>{text}</p>
    </blockquote>
  );
}

/** An ask's whole message. Components that show it and components that act on it get the same copy. */
export const useAskMessage = (ask: QuotedDelivery): ReturnType<typeof useOperation<'messages.get'>> =>
  useOperation('messages.get', { id: ask.message }, { refreshOn: [['message', ask.message]] });

/** The full message, because the user must see all of an ask before answering it or letting it run. */
export function FullQuote({ ask }: { ask: QuotedDelivery }): ReactNode {
  const { data, error } = useAskMessage(ask);
  return (
    <>
      <Quote full delivery={ask} text={data?.text ?? ask.text} />
      <Attachments files={data?.files} />
      <InlineError error={error} />
    </>
  );
}
