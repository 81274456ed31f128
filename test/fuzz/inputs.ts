// Generates a target's inputs. Each follows from the seed, the target's name and its own number.
import { SeededRandom } from '../../drill/random.ts';
import type { Target } from './target.ts';

const BLANKS = [' ', '\n', '\t', '\r\n'];
const ODD_PIECES = [
  '\0',
  '\ud800',
  '\u00a0',
  '\ufeff',
  '\u0301',
  '\u0301\u0316',
  'İ',
  '京',
  '😀',
  '\ufdfa',
  '__proto__',
];

/** A text that can be made any size: `opener` is repeated, and `closer` as many times. */
export interface Shape {
  before: string;
  opener: string;
  inside: string;
  closer: string;
  after: string;
}

export function textOfSize({ before, opener, inside, closer, after }: Shape, size: number): string {
  const room = size - before.length - inside.length - after.length;
  const count = Math.max(0, Math.floor(room / (opener.length + closer.length)));
  return `${before}${opener.repeat(count)}${inside}${closer.repeat(count)}${after}`.slice(0, size);
}

function join(random: SeededRandom, { pieces }: Target, min: number, max: number): string {
  const pick = () => random.pick(random.chance(0.75) ? pieces : random.chance(0.7) ? BLANKS : ODD_PIECES);
  return Array.from({ length: random.between(min, max) }, pick).join('');
}

function mutate(random: SeededRandom, target: Target): string {
  let text = random.pick(target.samples);
  for (let edits = random.between(0, 3); edits > 0; edits--) {
    const at = random.between(0, text.length);
    text = text.slice(0, at) + join(random, target, 0, 2) + text.slice(at + random.pick([0, 0, 1, 5]));
  }
  return text;
}

function createShape(random: SeededRandom, target: Target): Shape {
  const sample = random.chance(0.6) ? random.pick(target.samples) : '';
  const at = random.between(0, sample.length);
  return {
    before: sample.slice(0, at) + join(random, target, 0, 1),
    opener: join(random, target, 1, random.pick([1, 2, 3])),
    inside: join(random, target, 0, 1),
    closer: random.chance(0.3) ? join(random, target, 1, 1) : '',
    after: random.chance(0.5) ? sample.slice(at) : join(random, target, 0, 2),
  };
}

export function inputOf(target: Target, seed: number, index: number): string | Shape {
  const random = new SeededRandom(seed, target.name, index);
  if (index % 2 === 0) return createShape(random, target);
  return (index % 4 === 1 ? mutate(random, target) : join(random, target, 0, 20)).slice(0, target.limit);
}
