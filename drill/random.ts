import { createHash } from 'node:crypto';

/** A seeded random source. Each label has its own sequence, so the order in which processes run changes nothing. */
export class SeededRandom {
  readonly #name: string;
  #counter = 0;

  constructor(seed: number, ...label: Array<string | number>) {
    this.#name = [seed, ...label].join(':');
  }

  /** A number from 0 (inclusive) to 1 (exclusive). */
  next(): number {
    return (
      createHash('sha256')
        .update(`${this.#name}:${this.#counter++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32
    );
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  /** An integer from `min` to `max`, both inclusive. */
  between(min: number, max: number): number {
    return min + Math.floor(this.next() * (max - min + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  shuffle<Item>(items: readonly Item[]): Item[] {
    const ranked = items.map((item) => ({ item, rank: this.next() }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
  }
}
