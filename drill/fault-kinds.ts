// What can go wrong in a drill.
import { BUILDERS, type DrillSize, NODES, PEOPLE } from './config.ts';

export type Layout = 'sqlite' | 'cluster';

interface FaultSpec {
  /** What the fault affects. `senders` is the people's connection. */
  on: 'relay' | 'database' | 'senders' | 'host' | 'runtime';
  /** How often this kind is picked, relative to the others. */
  weight: number;
  /** The minimum and maximum time before the fault is healed. */
  durationMs: [number, number];
  /** The code of the notice that the fault causes if it lasts long enough. */
  notice?: string;
  only?: Layout;
}

const kinds = {
  'relay killed': { on: 'relay', weight: 3, durationMs: [0, 1500] },
  'relay frozen': { on: 'relay', weight: 2, durationMs: [300, 6000] },
  'relay disk full': { on: 'relay', weight: 1, durationMs: [500, 4000], only: 'sqlite' },
  'LISTEN dropped': { on: 'database', weight: 2, durationMs: [0, 0], only: 'cluster' },
  'PostgreSQL crashed': { on: 'database', weight: 1, durationMs: [0, 2000], only: 'cluster' },
  'relay clock jumps': { on: 'database', weight: 2, durationMs: [300, 4000] },
  'row damaged': { on: 'database', weight: 1, durationMs: [0, 0] },
  'senders cut off': { on: 'senders', weight: 1, durationMs: [0, 1500] },
  'senders black-holed': { on: 'senders', weight: 1, durationMs: [300, 2000] },
  'host killed': { on: 'host', weight: 3, durationMs: [0, 7000], notice: 'offline' },
  'host frozen': { on: 'host', weight: 3, durationMs: [300, 8000], notice: 'offline' },
  'host cut off': { on: 'host', weight: 2, durationMs: [0, 7000], notice: 'offline' },
  'host black-holed': { on: 'host', weight: 2, durationMs: [300, 7000], notice: 'offline' },
  'host disk full': { on: 'host', weight: 1, durationMs: [500, 4000] },
  'host clock jumps': { on: 'host', weight: 1, durationMs: [0, 0] },
  'runtime killed': { on: 'runtime', weight: 8, durationMs: [0, 0] },
  'runtime frozen': { on: 'runtime', weight: 4, durationMs: [300, 14_000], notice: 'stalled' },
  'burst of 500s': { on: 'runtime', weight: 3, durationMs: [200, 2000] },
  'burst of 429s': { on: 'runtime', weight: 3, durationMs: [500, 4000], notice: 'quota' },
} satisfies Record<string, FaultSpec>;

export type FaultKind = keyof typeof kinds;
export const faultKinds: Record<FaultKind, FaultSpec> = kinds;

/** How many targets this kind of fault can choose from. Zero if it does not apply to the layout. */
export function countTargets(kind: FaultKind, layout: Layout, size: DrillSize): number {
  const { on, only = layout } = faultKinds[kind];
  const relay = layout === 'cluster' ? NODES : 1;
  const runtime = size.agents + BUILDERS.length;
  return only === layout ? { relay, database: 1, senders: 1, host: PEOPLE.length, runtime }[on] : 0;
}
