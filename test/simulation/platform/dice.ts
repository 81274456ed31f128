import { createHash } from 'node:crypto';

/** All the chance that there is in a run. */
export class Dice {
  #state: Uint32Array;

  constructor(seed: number | string) {
    this.#state = new Uint32Array(Uint8Array.from(createHash('md5').update(String(seed)).digest()).buffer);
  }

  /** From 0 up to 1, by Marsaglia's xorshift128. */
  roll() {
    const state = this.#state;
    const [first, last] = [state[0] ^ (state[0] << 11), state[3]];
    state.copyWithin(0, 1);
    state[3] = last ^ (last >>> 19) ^ first ^ (first >>> 8);
    return state[3] / 2 ** 32;
  }

  chance(share: number) {
    return this.roll() < share;
  }

  between(least: number, most: number) {
    return least + Math.floor(this.roll() * (most - least + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)];
  }

  /** One of the names, each as often as its weight says. */
  weighted<Name extends string>(weights: Record<Name, number>): Name {
    return this.pick(Object.entries<number>(weights).flatMap(([name, weight]) => Array(weight).fill(name)));
  }
}
