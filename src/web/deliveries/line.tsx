import './deliveries.css';
import { lazy, type ReactNode, useRef } from 'react';
import { isOpen } from '../../protocol/delivery.ts';
import type { SteerableDelivery } from '../../protocol/operations/deliveries.ts';
import { showDialog } from '../ui/dialogs.tsx';
import { DeliveryActions } from './actions.tsx';
import { useActivity } from './activity.ts';
import { Headline } from './headline.tsx';

const WhyDialog = lazy(() => import('./why.tsx'));

/** One delivery's status. A click opens its history. With `hideActions`, the caller shows the buttons instead. */
export function DeliveryLine({
  delivery,
  hideActions,
  shownText,
  children,
}: {
  delivery: SteerableDelivery;
  hideActions?: boolean;
  shownText?: string;
  children?: ReactNode;
}): ReactNode {
  const opener = useRef<HTMLButtonElement>(null);
  const activity = useActivity(delivery);
  const text = isOpen(delivery.state) && activity?.text.trim();
  return (
    <div className="delivery" data-delivery={delivery.to}>
      <div className="delivery-line">
        <button
          ref={opener}
          type="button"
          aria-haspopup="dialog"
          onClick={() => showDialog(<WhyDialog delivery={delivery} />)}
        >
          <Headline delivery={delivery} activity={activity} />
        </button>
        {!hideActions && (
          // A button disappears once its action is done, so move the focus off it first.
          <span className="delivery-actions" onClickCapture={() => opener.current?.focus({ preventScroll: true })}>
            <DeliveryActions delivery={delivery} shownText={shownText} small />
          </span>
        )}
      </div>
      {children}
      {text && (
        <blockquote className="delivery-draft" aria-label={`What ${delivery.to} has written so far`} aria-live="off">
          <p>{text}</p>
        </blockquote>
      )}
    </div>
  );
}
