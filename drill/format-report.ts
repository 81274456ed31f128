// Formats a drill's report as text.
import type { DrillReport } from './check/check.ts';
import { DEAD_HOST_LIMIT_MS, type TimedFault } from './check/faults.ts';
import { faultKinds } from './fault-kinds.ts';

const formatSeconds = (ms: number | undefined): string => (ms === undefined ? '-' : `${(ms / 1000).toFixed(1)} s`);

const row = (label: string, ...cells: Array<string | number>): string =>
  label.padEnd(22) + cells.map((cell) => String(cell).padStart(12)).join('');

function faultRow(label: string, faults: TimedFault[]): string {
  const times = faults.flatMap(({ noticedAfter }) => noticedAfter ?? []).sort((a, b) => a - b);
  const midTurn = faults.filter(({ isMidTurn }) => isMidTurn).length;
  return row(
    label,
    faults.length,
    midTurn,
    times.length,
    formatSeconds(times[times.length >> 1]),
    formatSeconds(times.at(-1)),
  );
}

export function formatReport({
  mentions,
  asks,
  answered,
  lost,
  doubled,
  misplaced,
  silent,
  leftRunning,
  faults,
  work,
  revisionsLost,
  commitsDoubled,
  wronglyLanded,
  unresolved,
}: DrillReport): string {
  const kinds = Object.keys(faultKinds).filter((kind) => faults.some((fault) => fault.kind === kind));
  const slowest = Math.max(
    0,
    ...faults.map(({ kind, unnoticed }) => (faultKinds[kind].on === 'host' && unnoticed?.ms) || 0),
  );
  return [
    row('fault', 'injected', 'mid-turn', 'noticed', 'median', 'longest'),
    ...kinds.map((kind) =>
      faultRow(
        kind,
        faults.filter((fault) => fault.kind === kind),
      ),
    ),
    faultRow('all', faults),
    '',
    row('work', 'happened', 'met a fault', 'interrupted', 'repeated', 'longest'),
    ...Object.entries(work).map(([name, it]) =>
      row(name, it.count, it.metFault, it.interrupted, it.repeated, formatSeconds(it.longestMs)),
    ),
    '',
    `${mentions} mentions, and ${asks - mentions} more from agent to agent`,
    `${lost.length} lost, ${doubled.length} doubled, ${misplaced.length} misplaced, ${silent.length} silent`,
    `${revisionsLost.length} revisions lost, ${commitsDoubled.length} commits doubled, ${wronglyLanded.length} wrongly landed, ${unresolved.length} unresolved`,
    `${answered} of ${asks} answered (${(Math.floor((10_000 * answered) / asks) / 100).toFixed(2)}%)`,
    `${leftRunning.length} processes left running after the hosts stopped`,
    `Each dead host was noticed within ${formatSeconds(slowest)} of a running relay (limit: ${formatSeconds(DEAD_HOST_LIMIT_MS)})`,
  ].join('\n');
}
