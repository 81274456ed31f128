// All that a drill will do, from its seed. Times are milliseconds from its start.
import { SECOND } from '../src/protocol/time.ts';
import { type Agent, agentsOf, CHANNELS, PEOPLE, type Person, type Size } from './cast.ts';
import { Dice } from './dice.ts';
import { type FaultKind, faultKinds, type Layout, targetsOf } from './fault-kinds.ts';

export interface Mention {
  at: number;
  job: number;
  from: Person;
  /** The agent that is mentioned, and those to whom each passes the job on. */
  route: [string, ...string[]];
  channel: string;
  /** The job in whose thread it is posted. */
  follows: number | null;
}

export interface PlannedFault {
  at: number;
  kind: FaultKind;
  /** Which relay node, person's host, or agent. */
  target: number;
  lasts: number;
}

/** The share of mentions that are passed on once, twice and three times. */
const DELEGATED = [0.06, 0.03, 0.01];
const IN_A_DM = 0.1;
const IN_A_THREAD = 0.1;

function planMentions(dice: Dice, size: Size, agents: Agent[]): Mention[] {
  const mentions: Mention[] = [];
  for (let job = 0; job < size.mentions; job++) {
    const at = (job * SECOND) / size.pace;
    const [first, ...others] = dice.shuffle(agents) as [Agent, ...Agent[]];
    if (first.owner === PEOPLE[0] && dice.chance(IN_A_DM * PEOPLE.length)) {
      mentions.push({ at, job, from: first.owner, route: [first.name], channel: `@${first.name}`, follows: null });
      continue;
    }
    const hops = DELEGATED.findIndex((share) => dice.chance(share)) + 1;
    const route: Mention['route'] = [first.name, ...others.slice(0, hops).map(({ name }) => name)];
    const earlier = dice.chance(IN_A_THREAD) ? mentions[job - dice.between(1, 20)] : undefined;
    const parent = earlier && CHANNELS.includes(earlier.channel) ? earlier : undefined;
    const channel = parent?.channel ?? dice.pick(CHANNELS);
    mentions.push({ at, job, from: dice.pick(PEOPLE), route, channel, follows: parent?.job ?? null });
  }
  return mentions;
}

/** Kinds are dealt from a shuffled deck, so that even a short drill meets each. Faults overlap as they happen to. */
function planFaults(dice: Dice, size: Size, layout: Layout): PlannedFault[] {
  const kinds = (Object.keys(faultKinds) as FaultKind[]).filter((kind) => targetsOf(kind, layout, size) > 0);
  const deck = kinds.flatMap((kind) => Array<FaultKind>(faultKinds[kind].weight).fill(kind));
  const dealt = [...kinds];
  while (dealt.length < size.faults) dealt.push(...dice.shuffle(deck));

  const chosen = dice.shuffle(dealt.slice(0, Math.max(size.faults, kinds.length)));
  const slot = (size.mentions * SECOND) / size.pace / (chosen.length + 1);
  return chosen.map((kind, index) => ({
    at: (index + dice.roll()) * slot,
    kind,
    target: dice.between(0, targetsOf(kind, layout, size) - 1),
    lasts: dice.between(...faultKinds[kind].lasts),
  }));
}

export function planDrill(seed: number, size: Size, layout: Layout): Array<Mention | PlannedFault> {
  const mentions = planMentions(new Dice(seed, 'mentions'), size, agentsOf(size));
  return [...mentions, ...planFaults(new Dice(seed, 'faults'), size, layout)].sort((a, b) => a.at - b.at);
}
