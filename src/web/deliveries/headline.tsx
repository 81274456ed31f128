import { Ban, Check, CircleAlert, CircleDashed, CircleDot, CirclePause, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { automaticSuffix } from '../../protocol/automatic-text.ts';
import { type DeliveryView, isBad, isOpen, waitsForPerson } from '../../protocol/delivery.ts';
import { explain } from '../../protocol/explain.ts';
import { explainExternal } from '../../protocol/external.ts';
import { formatElapsed, SECOND } from '../../protocol/time.ts';
import type { Tone } from '../ui/status.tsx';
import { useClock } from '../workspace/use-clock.ts';
import type { LiveActivity } from './activity.ts';

/** Warning and error colours are reserved for states that need a person's attention. */
export function toneAndIconFor({ state, reason }: Pick<DeliveryView, 'state' | 'reason'>): [Tone, LucideIcon] {
  if (state === 'cancelled') return ['quiet', Ban];
  if (isBad(state)) return ['bad', CircleAlert];
  if (!isOpen(state)) return ['quiet', Check];
  if (reason === 'delegated') return ['busy', CircleDashed];
  if (state === 'held' || reason === 'stalled' || waitsForPerson(reason)) return ['warn', CirclePause];
  return state === 'working' ? ['busy', CircleDot] : ['quiet', CircleDashed];
}

function withActivity(delivery: DeliveryView, activity: LiveActivity | undefined): DeliveryView {
  if (!activity) return delivery;
  const { isPersonal, progressAt } = activity;
  const { tool } = isPersonal ? activity : delivery.circumstances;
  return { ...delivery, circumstances: { ...delivery.circumstances, tool, progressAt } };
}

/**
 * A delivery's status in one line: recipient, state and cause. Screen readers announce only a change of state, not each
 * tick of the clock.
 */
export function Headline({ delivery, activity }: { delivery: DeliveryView; activity?: LiveActivity }): ReactNode {
  const { to, state, since, createdAt, external, automatic } = delivery;
  const clock = useClock(state === 'working' ? SECOND : null);
  const [tone, Icon] = toneAndIconFor(delivery.circumstances.stuckOn ? { state, reason: null } : delivery);
  const { cause } = explain(withActivity(delivery, activity), clock);
  return (
    <span className="headline" data-tone={tone}>
      <Icon />
      <span className="headline-text">
        <span aria-live="polite" aria-atomic>
          <b>{to}</b>
          {automaticSuffix(automatic)} <span className="headline-state">{state}</span>
        </span>
        {state === 'answered' ? ` in ${formatElapsed(since - createdAt)}` : `: ${cause}`}
      </span>
      {external && (
        <span className="tag" title={explainExternal(external)}>
          external
        </span>
      )}
    </span>
  );
}
