import { PersistentMap } from './persistent-map.ts';

/** The keys of the rows that have each term. */
type Index = PersistentMap<PersistentMap<true>>;

/** Immutable rows, found by their key or by any of their terms. A change updates the index and never rebuilds it. */
export class IndexedTable<Row, Term extends string> {
  readonly rows: PersistentMap<Row>;
  readonly #termsOf: (row: Row) => Term[];
  /** Built on first use. */
  #builtIndex: Index | undefined;

  constructor(rows: ReadonlyMap<string, Row>, termsOf: (row: Row) => Term[]) {
    this.rows = rows instanceof PersistentMap ? rows : PersistentMap.from(rows);
    this.#termsOf = termsOf;
  }

  with(key: string, row: Row): IndexedTable<Row, Term> {
    const before = this.rows.get(key);
    const [had, has] = [new Set(before && this.#termsOf(before)), new Set(this.#termsOf(row))];
    const table = new IndexedTable(this.rows.with(key, row), this.#termsOf);
    let index = this.#index;
    for (const term of had) if (!has.has(term)) index = index.with(term, this.#keysIn(index, term).without(key));
    for (const term of has) if (!had.has(term)) index = index.with(term, this.#keysIn(index, term).with(key, true));
    table.#builtIndex = index;
    return table;
  }

  /** The rows that have any of the terms, oldest first. */
  find(...terms: Term[]): Row[] {
    const keys = terms.flatMap((term) => [...this.#keysIn(this.#index, term).keys()]);
    return (terms.length > 1 ? this.rows.sortKeys(new Set(keys)) : keys).map((key) => this.rows.get(key) as Row);
  }

  count(term: Term): number {
    return this.#keysIn(this.#index, term).size;
  }

  #keysIn(index: ReadonlyMap<string, PersistentMap<true>>, term: Term): PersistentMap<true> {
    return index.get(term) ?? this.rows.emptied();
  }

  get #index(): Index {
    if (this.#builtIndex) return this.#builtIndex;
    const index = new Map<string, PersistentMap<true>>();
    for (const [key, row] of this.rows)
      for (const term of this.#termsOf(row)) index.set(term, this.#keysIn(index, term).with(key, true));
    this.#builtIndex = PersistentMap.from(index);
    return this.#builtIndex;
  }
}
