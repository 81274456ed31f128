import { useEffect, useReducer } from 'react';
import type { Clock } from '../../protocol/explain.ts';
import { SECOND } from '../../protocol/time.ts';
import { formatDateTime } from '../ui/time.ts';
import { useSession } from './session.ts';

/** The relay's time, for ages and for `explain`. Re-renders the component every `tickMs`, unless that is null. */
export function useClock(tickMs: number | null = SECOND): Clock {
  const { wilco } = useSession();
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    const timer = tickMs === null ? undefined : setInterval(tick, tickMs);
    return () => clearInterval(timer);
  }, [tickMs]);
  return { now: wilco.now(), format: formatDateTime };
}
