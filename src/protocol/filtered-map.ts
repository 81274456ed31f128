/** A view of a map's values that pass a test. It copies nothing, and a look-up tests only what it finds. */
export class FilteredMap<Value> implements ReadonlyMap<string, Value> {
  readonly #whole: ReadonlyMap<string, Value>;
  readonly #passes: (value: Value) => boolean;

  constructor(whole: ReadonlyMap<string, Value>, passes: (value: Value) => boolean) {
    this.#whole = whole;
    this.#passes = passes;
  }

  get(key: string): Value | undefined {
    const value = this.#whole.get(key);
    return value !== undefined && this.#passes(value) ? value : undefined;
  }

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  get size(): number {
    return this.#copy().size;
  }

  entries(): MapIterator<[string, Value]> {
    return this.#copy().entries();
  }

  keys(): MapIterator<string> {
    return this.#copy().keys();
  }

  values(): MapIterator<Value> {
    return this.#copy().values();
  }

  [Symbol.iterator](): MapIterator<[string, Value]> {
    return this.entries();
  }

  forEach(visit: (value: Value, key: string, map: this) => void): void {
    for (const [key, value] of this) visit(value, key, this);
  }

  #copy(): Map<string, Value> {
    return new Map([...this.#whole].filter(([, value]) => this.#passes(value)));
  }
}
