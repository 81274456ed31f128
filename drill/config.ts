// The size, members and timers of a drill.
import { SECOND } from '../src/protocol/time.ts';

export interface DrillSize {
  mentions: number;
  agents: number;
  faults: number;
  /** The fewest faults that must be injected. A runtime fault is skipped if no turn is running. */
  minFaults: number;
  mentionsPerSecond: number;
}

export const FULL_DRILL: DrillSize = {
  mentions: 10_000,
  agents: 20,
  faults: 210,
  minFaults: 200,
  mentionsPerSecond: 32,
};
export const SHORT_DRILL: DrillSize = { mentions: 400, agents: 6, faults: 16, minFaults: 8, mentionsPerSecond: 12 };

/** Each person has a machine with a host. The first person owns the workspace. */
export const PEOPLE = ['ada', 'bo', 'cy'] as const;
export type Person = (typeof PEOPLE)[number];

export const NODES = 3;
export const CHANNELS = ['general', 'build', 'review'];

export interface Agent {
  name: string;
  owner: Person;
}

export const listAgents = ({ agents }: DrillSize): Agent[] =>
  Array.from({ length: agents }, (_, index) => ({
    name: `agent${index + 1}`,
    owner: PEOPLE[index % PEOPLE.length] as Person,
  }));

/** Far shorter than the defaults, so that a few minutes can hold hundreds of faults that outlast their deadlines. */
export const TIMERS = {
  lease: 3 * SECOND,
  pickup: 3 * SECOND,
  stall: 2 * SECOND,
  escalate: 4 * SECOND,
  retry_pause: SECOND,
  restart_pause: SECOND / 10,
  recheck: SECOND,
};

export const TIMER_ENV = Object.fromEntries(
  Object.entries(TIMERS).map(([name, ms]) => [`WILCO_${name.toUpperCase()}`, `${ms}ms`]),
);
