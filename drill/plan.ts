// Plans everything that a drill will do, from its seed. Times are milliseconds from the drill's start.
import { SECOND } from '../src/protocol/time.ts';
import { type Agent, agentsOf, CHANNELS, PEOPLE, type Person, type Size } from './cast.ts';
import { Dice } from './dice.ts';
import { type FaultKind, faultKinds, type Layout, targetsOf } from './fault-kinds.ts';

export interface Mention {
  at: number;
  job: number;
  from: Person;
  /** The agent that is mentioned, followed by the agents that the job is passed on to, in order. */
  route: [string, ...string[]];
  channel: string;
  /** The job in whose thread this mention is posted. */
  follows: number | null;
}

export interface PlannedFault {
  at: number;
  kind: FaultKind;
  /** The index of the relay node, host or agent. */
  target: number;
  lasts: number;
}

/** The share of mentions that are passed on once, twice and three times. */
const DELEGATION_SHARES = [0.06, 0.03, 0.01];
const DM_SHARE = 0.1;
const THREAD_SHARE = 0.1;

function planMentions(random: Dice, size: Size, agents: Agent[]): Mention[] {
  const mentions: Mention[] = [];
  for (let job = 0; job < size.mentions; job++) {
    const at = (job * SECOND) / size.pace;
    const [first, ...others] = random.shuffle(agents) as [Agent, ...Agent[]];
    if (first.owner === PEOPLE[0] && random.chance(DM_SHARE * PEOPLE.length)) {
      mentions.push({ at, job, from: first.owner, route: [first.name], channel: `@${first.name}`, follows: null });
      continue;
    }
    const hops = DELEGATION_SHARES.findIndex((share) => random.chance(share)) + 1;
    const route: Mention['route'] = [first.name, ...others.slice(0, hops).map(({ name }) => name)];
    const earlier = random.chance(THREAD_SHARE) ? mentions[job - random.between(1, 20)] : undefined;
    const parent = earlier && CHANNELS.includes(earlier.channel) ? earlier : undefined;
    const channel = parent?.channel ?? random.pick(CHANNELS);
    mentions.push({ at, job, from: random.pick(PEOPLE), route, channel, follows: parent?.job ?? null });
  }
  return mentions;
}

/**
 * Includes every kind once, so that even a short drill has each, and draws the rest by weight from a shuffled list.
 * Faults may overlap.
 */
function planFaults(random: Dice, size: Size, layout: Layout): PlannedFault[] {
  const kinds = (Object.keys(faultKinds) as FaultKind[]).filter((kind) => targetsOf(kind, layout, size) > 0);
  const weighted = kinds.flatMap((kind) => Array<FaultKind>(faultKinds[kind].weight).fill(kind));
  const drawn = [...kinds];
  while (drawn.length < size.faults) drawn.push(...random.shuffle(weighted));

  const chosen = random.shuffle(drawn.slice(0, Math.max(size.faults, kinds.length)));
  const slot = (size.mentions * SECOND) / size.pace / (chosen.length + 1);
  return chosen.map((kind, index) => ({
    at: (index + random.roll()) * slot,
    kind,
    target: random.between(0, targetsOf(kind, layout, size) - 1),
    lasts: random.between(...faultKinds[kind].lasts),
  }));
}

export function planDrill(seed: number, size: Size, layout: Layout): Array<Mention | PlannedFault> {
  const mentions = planMentions(new Dice(seed, 'mentions'), size, agentsOf(size));
  return [...mentions, ...planFaults(new Dice(seed, 'faults'), size, layout)].sort((a, b) => a.at - b.at);
}
