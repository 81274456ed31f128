// Plans everything that a drill will do, from its seed. Times are milliseconds from the drill's start.
import { SECOND } from '../src/protocol/time.ts';
import { type Agent, CHANNELS, type DrillSize, listAgents, PEOPLE, type Person } from './config.ts';
import { countTargets, type FaultKind, faultKinds, type Layout } from './fault-kinds.ts';
import { SeededRandom } from './random.ts';

export interface Mention {
  at: number;
  job: number;
  from: Person;
  /** The agent that is mentioned, followed by the agents that the job is passed on to, in order. */
  route: [string, ...string[]];
  channel: string;
  /** The job in whose thread this mention is posted. */
  parentJob: number | null;
}

export interface PlannedTask {
  at: number;
  /** The job of its first ask. If that must be repeated, it takes the next numbers. */
  firstJob: number;
  from: Person;
  /** Whose builder does the work, and who decides on it. */
  owner: Person;
  channel: string;
  failsCheck: boolean;
  decision: 'land' | 'discard';
}

export interface PlannedRotation {
  at: number;
  rotates: Person;
}

export interface PlannedFault {
  at: number;
  kind: FaultKind;
  /** The index of the relay node, host or agent. */
  target: number;
  durationMs: number;
  /** How long a landing or a rotation that waits for this fault runs before it. */
  leadMs: number;
}

export type Step = Mention | PlannedTask | PlannedRotation | PlannedFault;

export const MAX_ASKS_PER_TASK = 3;

/** The share of mentions that are passed on once, twice and three times. */
const DELEGATION_SHARES = [0.06, 0.03, 0.01];
const DM_SHARE = 0.1;
const THREAD_SHARE = 0.1;
const FAILS_CHECK_EVERY = 3;
const DISCARD_EVERY = 12;
/** No task or rotation begins this near the end, so that faults are still to come when it is under way. */
const CLOSING_MS = 12 * SECOND;
const MAX_LEAD_MS = 500;

const durationOf = (size: DrillSize): number => (size.mentions * SECOND) / size.mentionsPerSecond;

/** A random time in each of `count` equal slots. */
const spread = (random: SeededRandom, size: DrillSize, count: number): number[] =>
  Array.from({ length: count }, (_, index) => ((index + random.next()) * (durationOf(size) - CLOSING_MS)) / count);

const inTurn = (index: number): Person => PEOPLE[index % PEOPLE.length] as Person;

function planMentions(random: SeededRandom, size: DrillSize, agents: Agent[]): Mention[] {
  const mentions: Mention[] = [];
  for (let job = 0; job < size.mentions; job++) {
    const at = (job * SECOND) / size.mentionsPerSecond;
    const [first, ...others] = random.shuffle(agents) as [Agent, ...Agent[]];
    if (first.owner === PEOPLE[0] && random.chance(DM_SHARE * PEOPLE.length)) {
      mentions.push({ at, job, from: first.owner, route: [first.name], channel: `@${first.name}`, parentJob: null });
      continue;
    }
    const hops = DELEGATION_SHARES.findIndex((share) => random.chance(share)) + 1;
    const route: Mention['route'] = [first.name, ...others.slice(0, hops).map(({ name }) => name)];
    const earlier = random.chance(THREAD_SHARE) ? mentions[job - random.between(1, 20)] : undefined;
    const parent = earlier && CHANNELS.includes(earlier.channel) ? earlier : undefined;
    const channel = parent?.channel ?? random.pick(CHANNELS);
    mentions.push({ at, job, from: random.pick(PEOPLE), route, channel, parentJob: parent?.job ?? null });
  }
  return mentions;
}

/** What happens to a task depends on its place, so that even a short drill has failed checks and a discard. */
const planTasks = (random: SeededRandom, size: DrillSize): PlannedTask[] =>
  spread(random, size, size.tasks).map((at, index) => ({
    at,
    firstJob: size.mentions + index * MAX_ASKS_PER_TASK,
    from: random.pick(PEOPLE),
    owner: random.pick(PEOPLE),
    channel: random.pick(CHANNELS),
    failsCheck: index % FAILS_CHECK_EVERY === 0,
    decision: index % DISCARD_EVERY === 1 ? 'discard' : 'land',
  }));

const planRotations = (random: SeededRandom, size: DrillSize): PlannedRotation[] =>
  spread(random, size, size.rotations).map((at, index) => ({ at, rotates: inTurn(index) }));

/**
 * Includes every kind once, so that even a short drill has each, and draws the rest by weight from a shuffled list.
 * Faults may overlap.
 */
function planFaults(random: SeededRandom, size: DrillSize, layout: Layout): PlannedFault[] {
  const kinds = (Object.keys(faultKinds) as FaultKind[]).filter((kind) => countTargets(kind, layout, size) > 0);
  const weighted = kinds.flatMap((kind) => Array<FaultKind>(faultKinds[kind].weight).fill(kind));
  const drawn = [...kinds];
  while (drawn.length < size.faults) drawn.push(...random.shuffle(weighted));

  const chosen = random.shuffle(drawn.slice(0, Math.max(size.faults, kinds.length)));
  const slot = durationOf(size) / (chosen.length + 1);
  return chosen.map((kind, index) => ({
    at: (index + random.next()) * slot,
    kind,
    target: random.between(0, countTargets(kind, layout, size) - 1),
    durationMs: random.between(...faultKinds[kind].durationMs),
    leadMs: random.between(0, MAX_LEAD_MS),
  }));
}

export const planDrill = (seed: number, size: DrillSize, layout: Layout): Step[] =>
  [
    ...planMentions(new SeededRandom(seed, 'mentions'), size, listAgents(size)),
    ...planTasks(new SeededRandom(seed, 'tasks'), size),
    ...planRotations(new SeededRandom(seed, 'rotations'), size),
    ...planFaults(new SeededRandom(seed, 'faults'), size, layout),
  ].sort((a, b) => a.at - b.at);
