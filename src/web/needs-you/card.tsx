import type { LucideIcon } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import { Link } from 'wouter';
import type { DeliveryView } from '../../protocol/delivery.ts';
import { Kind } from '../../protocol/kinds.ts';
import type { Quoted } from '../../protocol/operations/deliveries.ts';
import { formatSpan, SECOND } from '../../protocol/time.ts';
import { Attachments } from '../files/attachments.tsx';
import { paths } from '../paths.ts';
import { InlineError } from '../ui/states.tsx';
import type { Tone } from '../ui/status.tsx';
import { formatFull } from '../ui/time.ts';
import { useClock } from '../workspace/use-clock.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { useWorkspace } from '../workspace/workspace.tsx';

interface CardProps {
  icon: LucideIcon;
  tone: Tone;
  title: string;
  since: number | undefined;
  actions: ReactNode;
  children: ReactNode;
}

/** A card that is dealt with goes away. The focus goes on to a neighbour, and never to a button that Enter would press. */
function handOverFocus(card: HTMLElement | null): () => void {
  return () => {
    if (!card?.contains(document.activeElement)) return;
    const mergedInto = card.nextElementSibling ?? card.previousElementSibling ?? card.closest('.needs');
    if (mergedInto instanceof HTMLElement) mergedInto.focus();
  };
}

export function Card({ icon: Icon, tone, title, since, actions, children }: CardProps): ReactNode {
  const { now } = useClock(5 * SECOND);
  const id = useId();
  return (
    <article ref={handOverFocus} tabIndex={-1} className="need stack tight" aria-labelledby={id}>
      <header className="row">
        <span className="need-icon" data-tone={tone}>
          <Icon />
        </span>
        <h2 id={id} className="grow">
          {title}
        </h2>
        {since !== undefined && (
          <time className="muted" title={formatFull(since)}>
            {now - since < 60 * SECOND ? 'just now' : `${formatSpan(now - since)} ago`}
          </time>
        )}
      </header>
      {children}
      <footer>{actions}</footer>
    </article>
  );
}

/** The beginning of a delivery's message, and the way to it. */
export function Quote({ delivery, text, whole }: { delivery: DeliveryView; text: string; whole?: boolean }): ReactNode {
  const channel = useWorkspace().channels.find(({ id }) => id === delivery.channel);
  const place = channel?.type === 'stream' ? `#${channel.name}` : channel?.type === 'solo' ? 'a Solo chat' : 'a DM';
  return (
    <blockquote className="need-quote">
      <Link href={paths.message(delivery.message)}>
        {delivery.from} in {place}
      </Link>
      <p className={whole ? undefined : 'clamped'}>{text}</p>
    </blockquote>
  );
}

/** Whoever lets an ask run, or answers it, must see all of it. */
export function WholeQuote({ ask }: { ask: Quoted }): ReactNode {
  const { data, error } = useOperation('messages.get', { id: ask.message }, { refreshOn: [Kind.edit] });
  return (
    <>
      <Quote whole delivery={ask} text={data?.text ?? ask.text} />
      <Attachments files={data?.files} />
      <InlineError error={error} />
    </>
  );
}
