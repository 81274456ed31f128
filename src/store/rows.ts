/** How to take back each change of a batch, oldest first. */
export type Journal = Array<() => void>;

export interface Source<Row, Column extends string> {
  key(row: Row): string;
  /** The values by which a row can be found. Null: not by that column. */
  columns(row: Row): Record<Column, string | number | null>;
  /** The columns that `where` is used with. */
  lookups: readonly Column[];
}

/**
 * A table as a batch sees it: what has been loaded, under the batch's own changes. Reading never waits. A look-up of
 * something that is not loaded finds nothing and is noted in `wanted`; the writer then loads it and decides again.
 */
export class Rows<Row, Column extends string = never> {
  /** Values to load, by column. */
  readonly wanted = new Map<Column | 'id', Set<string>>();
  /** Each changed key, with the row that the database has for it. */
  readonly changed = new Map<string, Row | undefined>();
  readonly #source: Source<Row, Column>;
  readonly #journal: Journal;
  /** Undefined: known not to exist. */
  readonly #rows = new Map<string, Row | undefined>();
  readonly #index = new Map<string, Set<string>>();
  readonly #complete = new Set<string>();

  constructor(source: Source<Row, Column>, journal: Journal) {
    this.#source = source;
    this.#journal = journal;
  }

  get size(): number {
    return this.#rows.size + this.#complete.size;
  }

  get(key: string): Row | undefined {
    if (!this.#rows.has(key)) this.#want('id', key);
    return this.#rows.get(key);
  }

  where(column: Column, value: string): Row[] {
    if (!this.#complete.has(`${column}:${value}`)) this.#want(column, value);
    return Array.from(this.#index.get(`${column}:${value}`) ?? [], (key) => this.#rows.get(key) as Row);
  }

  put(row: Row): void {
    this.#change(this.#source.key(row), row);
  }

  remove(key: string): void {
    this.#change(key, undefined);
  }

  /** Takes in what the database has for one wanted column. */
  fill(column: Column | 'id', values: string[], found: Row[]): void {
    for (const row of found) this.#set(this.#source.key(row), row);
    for (const value of values) {
      if (column !== 'id') this.#complete.add(`${column}:${value}`);
      else if (!this.#rows.has(value)) this.#rows.set(value, undefined);
    }
  }

  forget(): void {
    for (const held of [this.wanted, this.changed, this.#rows, this.#index, this.#complete]) held.clear();
  }

  #want(column: Column | 'id', value: string): void {
    this.wanted.set(column, (this.wanted.get(column) ?? new Set<string>()).add(value));
  }

  #change(key: string, row: Row | undefined): void {
    const wasKnown = this.#rows.has(key);
    const wasChanged = this.changed.has(key);
    const before = this.#rows.get(key);
    if (!wasChanged) this.changed.set(key, before);
    this.#set(key, row);
    this.#journal.push(() => {
      this.#set(key, before);
      if (!wasKnown) this.#rows.delete(key);
      if (!wasChanged) this.changed.delete(key);
    });
  }

  #set(key: string, row: Row | undefined): void {
    for (const term of this.#terms(this.#rows.get(key))) {
      const keys = this.#index.get(term);
      if (keys?.delete(key) && keys.size === 0) this.#index.delete(term);
    }
    for (const term of this.#terms(row)) this.#index.set(term, (this.#index.get(term) ?? new Set<string>()).add(key));
    this.#rows.set(key, row);
  }

  #terms(row: Row | undefined): string[] {
    if (row === undefined) return [];
    const values = this.#source.columns(row);
    return this.#source.lookups.flatMap((column) => (values[column] === null ? [] : [`${column}:${values[column]}`]));
  }
}
