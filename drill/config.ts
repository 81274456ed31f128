// The size, members and timers of a drill.
import { SECOND } from '../src/protocol/time.ts';

export interface DrillSize {
  mentions: number;
  agents: number;
  faults: number;
  /** The fewest faults that must be injected. A runtime fault is skipped if no turn is running. */
  minFaults: number;
  mentionsPerSecond: number;
  tasks: number;
  /** The fewest tasks that must land. Some are discarded, and a landing may be refused. */
  minLandings: number;
  rotations: number;
}

export const FULL_DRILL: DrillSize = {
  mentions: 10_000,
  agents: 20,
  faults: 210,
  minFaults: 200,
  mentionsPerSecond: 32,
  tasks: 120,
  minLandings: 100,
  rotations: 12,
};
export const SHORT_DRILL: DrillSize = {
  mentions: 400,
  agents: 6,
  faults: 16,
  minFaults: 8,
  mentionsPerSecond: 12,
  tasks: 5,
  minLandings: 3,
  rotations: 2,
};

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

/** Each person also has one agent that works on tasks, with worktrees in their repository. */
export const builderOf = (person: Person): string => `builder_${person}`;
export const BUILDERS: Agent[] = PEOPLE.map((owner) => ({ name: builderOf(owner), owner }));
export const isBuilder = (agent: string): boolean => BUILDERS.some(({ name }) => name === agent);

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
