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

export interface PlannedFault {
  at: number;
  kind: FaultKind;
  /** The index of the relay node, host or agent. */
  target: number;
  durationMs: number;
}

/** The share of mentions that are passed on once, twice and three times. */
const DELEGATION_SHARES = [0.06, 0.03, 0.01];
const DM_SHARE = 0.1;
const THREAD_SHARE = 0.1;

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
  const slot = (size.mentions * SECOND) / size.mentionsPerSecond / (chosen.length + 1);
  return chosen.map((kind, index) => ({
    at: (index + random.next()) * slot,
    kind,
    target: random.between(0, countTargets(kind, layout, size) - 1),
    durationMs: random.between(...faultKinds[kind].durationMs),
  }));
}

export function planDrill(seed: number, size: DrillSize, layout: Layout): Array<Mention | PlannedFault> {
  const mentions = planMentions(new SeededRandom(seed, 'mentions'), size, listAgents(size));
  return [...mentions, ...planFaults(new SeededRandom(seed, 'faults'), size, layout)].sort((a, b) => a.at - b.at);
}
