// An immutable map whose versions share their structure, so that neither a change nor a comparison reads every entry.

const BITS = 4;
const WIDTH = 2 ** BITS;

type Entry<Value> = readonly [key: string, value: Value];
/** A branch, or at height 0 an entry. A branch with no entries under it is removed. */
type Tree<Value> = Branch<Value> | Entry<Value> | undefined;
interface Branch<Value> extends ReadonlyArray<Tree<Value>> {}

const slotOf = (position: number, height: number): number => (position >>> (BITS * (height - 1))) % WIDTH;

function put<Value>(tree: Tree<Value>, height: number, position: number, entry?: Entry<Value>): Tree<Value> {
  if (height === 0) return entry;
  const [branch, slot] = [[...((tree as Branch<Value> | undefined) ?? [])], slotOf(position, height)];
  branch[slot] = put(branch[slot], height - 1, position, entry);
  return branch.some(Boolean) ? branch : undefined;
}

/** The same entries, in a tree that is taller by `levels`. */
const raise = <Value>(tree: Tree<Value>, levels: number): Tree<Value> =>
  tree && levels > 0 ? raise([tree], levels - 1) : tree;

/** Adds to `found` the entries of `tree` that `other` does not have. Shared branches are skipped. */
function collect<Value>(tree: Tree<Value>, other: Tree<Value>, height: number, found: Array<Entry<Value>>): void {
  if (!tree || tree === other) return;
  if (height === 0) found.push(tree as Entry<Value>);
  else
    for (const [slot, child] of (tree as Branch<Value>).entries())
      collect(child, (other as Branch<Value> | undefined)?.[slot], height - 1, found);
}

/**
 * Each key gets a position when it is first set, in a table that all versions share and only add to. A version is a
 * tree of entries by position, so it lists them in the order in which their keys first appeared.
 */
export class PersistentMap<Value> implements ReadonlyMap<string, Value> {
  readonly size: number;
  readonly #positions: Map<string, number>;
  readonly #root: Tree<Value>;
  readonly #height: number;

  private constructor(positions: Map<string, number>, root?: Tree<Value>, height = 1, size = 0) {
    this.#positions = positions;
    this.#root = root;
    this.#height = height;
    this.size = size;
  }

  static from<Value>(entries: Iterable<Entry<Value>> = []): PersistentMap<Value> {
    let map = new PersistentMap<Value>(new Map());
    for (const [key, value] of entries) map = map.with(key, value);
    return map;
  }

  /** An empty map that keeps keys in the same order as this one. */
  emptied<Other>(): PersistentMap<Other> {
    return new PersistentMap<Other>(this.#positions);
  }

  get(key: string): Value | undefined {
    return this.#entry(key)?.[1];
  }

  has(key: string): boolean {
    return this.#entry(key) !== undefined;
  }

  with(key: string, value: Value): PersistentMap<Value> {
    const position = this.#positions.get(key) ?? this.#positions.size;
    this.#positions.set(key, position);
    let height = this.#height;
    while (position >= WIDTH ** height) height++;
    const root = put(raise(this.#root, height - this.#height), height, position, [key, value]);
    return new PersistentMap(this.#positions, root, height, this.size + (this.has(key) ? 0 : 1));
  }

  without(key: string): PersistentMap<Value> {
    if (!this.has(key)) return this;
    const root = put(this.#root, this.#height, this.#positions.get(key) as number);
    return new PersistentMap(this.#positions, root, this.#height, this.size - 1);
  }

  /** The entries that are new since `before`, or have another value. Between versions of one map, only those are read. */
  changedSince(before: PersistentMap<Value>): Array<Entry<Value>> {
    const height = Math.max(this.#height, before.#height);
    const found: Array<Entry<Value>> = [];
    collect(raise(this.#root, height - this.#height), raise(before.#root, height - before.#height), height, found);
    return found.filter(([key, value]) => before.get(key) !== value);
  }

  /** Sorts keys that this map has into its order. */
  sortKeys(keys: Iterable<string>): string[] {
    const positionOf = (key: string): number => this.#positions.get(key) ?? 0;
    return [...keys].sort((a, b) => positionOf(a) - positionOf(b));
  }

  entries(): MapIterator<[string, Value]> {
    return (this.#all() as Array<[string, Value]>).values();
  }

  keys(): MapIterator<string> {
    return this.#all()
      .map(([key]) => key)
      .values();
  }

  values(): MapIterator<Value> {
    return this.#all()
      .map(([, value]) => value)
      .values();
  }

  [Symbol.iterator](): MapIterator<[string, Value]> {
    return this.entries();
  }

  forEach(visit: (value: Value, key: string, map: this) => void): void {
    for (const [key, value] of this.#all()) visit(value, key, this);
  }

  #all(): Array<Entry<Value>> {
    const found: Array<Entry<Value>> = [];
    collect(this.#root, undefined, this.#height, found);
    return found;
  }

  #entry(key: string): Entry<Value> | undefined {
    const position = this.#positions.get(key);
    if (position === undefined || position >= 1 << (BITS * this.#height)) return undefined;
    let tree = this.#root;
    for (let height = this.#height; tree && height > 0; height--)
      tree = (tree as Branch<Value>)[slotOf(position, height)];
    return tree as Entry<Value> | undefined;
  }
}
