import './deliveries.css';
import { lazy, type ReactNode, useRef } from 'react';
import { isOpen } from '../../protocol/delivery.ts';
import type { Steerable } from '../../protocol/operations/deliveries.ts';
import { showDialog } from '../ui/dialogs.tsx';
import { useActivity } from './activity.ts';
import { Headline } from './headline.tsx';
import { Mends } from './mends.tsx';

const WhyDialog = lazy(() => import('./why.tsx'));

/** How one delivery stands, which a click turns into its whole story. `bare`: the caller shows the buttons. */
export function DeliveryLine({ delivery, bare }: { delivery: Steerable; bare?: boolean }): ReactNode {
  const opener = useRef<HTMLButtonElement>(null);
  const activity = useActivity(delivery.id);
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
        {!bare && (
          // A button that has done its work goes away, and would take the focus with it.
          <span className="delivery-mends" onClickCapture={() => opener.current?.focus({ preventScroll: true })}>
            <Mends delivery={delivery} small />
          </span>
        )}
      </div>
      {text && (
        <blockquote className="delivery-draft" aria-label={`What ${delivery.to} has written so far`} aria-live="off">
          <p>{text}</p>
        </blockquote>
      )}
    </div>
  );
}
