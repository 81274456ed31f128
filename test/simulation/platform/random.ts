import { createHash } from 'node:crypto';

/** A seeded generator: the only source of randomness in a run. */
export class SeededRandom {
  #state: Uint32Array;

  constructor(seed: number | string) {
    this.#state = new Uint32Array(Uint8Array.from(createHash('md5').update(String(seed)).digest()).buffer);
  }

  /** From 0 up to 1, by Marsaglia's xorshift128. */
  next() {
    const state = this.#state;
    const [first, last] = [state[0] ^ (state[0] << 11), state[3]];
    state.copyWithin(0, 1);
    state[3] = last ^ (last >>> 19) ^ first ^ (first >>> 8);
    return state[3] / 2 ** 32;
  }

  chance(share: number) {
    return this.next() < share;
  }

  between(min: number, max: number) {
    return min + Math.floor(this.next() * (max - min + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)];
  }

  /** Picks a name, with a probability proportional to its weight. */
  weighted<Name extends string>(weights: Record<Name, number>): Name {
    return this.pick(Object.entries<number>(weights).flatMap(([name, weight]) => Array(weight).fill(name)));
  }
}
