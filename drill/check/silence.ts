// Whether anything stayed open past a deadline with no notice. The deadlines are the manual's, not the ledger's code.
import { isBad, isOpen, type Receipt } from '../../src/protocol/delivery.ts';
import { TIMERS } from '../cast.ts';
import type { History } from '../history.ts';
import { LONGEST_TURN } from '../model.ts';
import { groupBy } from './group.ts';
import type { Told } from './notices.ts';
import { longestRun, SLACK, type Stay } from './stays.ts';

interface Due {
  /** Milliseconds into the stay. */
  after: number;
  /** The notice that must stand by then. With none, the stay must be over. */
  code: string | null;
  slack?: number;
}

const { lease, pickup, stall, escalate, retry_pause } = TIMERS;

function duesOf({ state, reason }: Receipt): Due[] {
  if (isBad(state)) return [{ after: 0, code: state }];
  if (!isOpen(state) || reason === 'delegated') return [];
  if (reason === 'retrying') return [{ after: 6 * retry_pause, code: null }];
  if (reason === 'busy') return [{ after: 6 * escalate, code: 'escalated' }];
  // A relay that was away gives hosts a whole lease before it judges their turns.
  if (state === 'working' && reason === null)
    return [{ after: LONGEST_TURN + Math.max(stall, 2 * lease), code: null, slack: lease + SLACK }];
  const first = reason === null ? { after: pickup, code: 'delayed' } : { after: 0, code: reason };
  return [first, { after: escalate, code: 'escalated' }];
}

export function checkSilence({ outages }: History, stays: Stay[], told: Told[]): string[] {
  const toldOf = groupBy(told, ({ delivery }) => delivery);

  function isMet({ receipt, from, to }: Stay, { after, code, slack = SLACK }: Due): boolean {
    const inTime = (at: number): boolean =>
      after === 0 ? at === from : longestRun({ from: from + after, to: at }, outages) <= slack;
    if (after > 0 && inTime(to)) return true;
    return toldOf.get(receipt.id)?.some((it) => it.code === code && it.to >= to && inTime(it.from)) ?? false;
  }

  return stays.flatMap((stay) => {
    const { id, to, state, reason } = stay.receipt;
    const name = `delivery ${id} to ${to} was ${[state, reason].filter(Boolean).join(': ')}`;
    if (stay.isLast && isOpen(state)) return `${name} at the end, long after the last fault`;
    const missed = duesOf(stay.receipt).filter((due) => !isMet(stay, due));
    return missed.map(
      ({ code }) => `${name} for ${stay.to - stay.from} ms from ${stay.from}, with no notice (${code})`,
    );
  });
}
