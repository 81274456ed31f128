import { createHash } from 'node:crypto';

/** Chance from a seed. Each label has a sequence of its own, so that the order in which processes run changes nothing. */
export class Dice {
  readonly #name: string;
  #rolls = 0;

  constructor(seed: number, ...label: Array<string | number>) {
    this.#name = [seed, ...label].join(':');
  }

  /** From 0 up to, and not including, 1. */
  roll(): number {
    return (
      createHash('sha256')
        .update(`${this.#name}:${this.#rolls++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32
    );
  }

  chance(share: number): boolean {
    return this.roll() < share;
  }

  /** A whole number, with both ends included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.roll() * (most - least + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  shuffle<Item>(items: readonly Item[]): Item[] {
    const ranked = items.map((item) => ({ item, rank: this.roll() }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
  }
}
