/** A function to undo each change of a batch, oldest first. */
export type Journal = Array<() => void>;

export interface RowSource<Row, Column extends string> {
  key(row: Row): string;
  /** The row's value for each indexed column. A null value is not indexed. */
  columns(row: Row): Record<Column, string | number | null>;
  /** The columns that `where` is used with. */
  lookups: readonly Column[];
}

/** One column's rows, by value and then by key, and the values whose rows are all loaded. */
interface Index<Row> {
  rows: Map<string, Map<string, Row>>;
  complete: Set<string>;
}

/**
 * A table as a batch sees it: the loaded rows, plus the batch's own changes. Reading never waits. Looking up something
 * that is not loaded finds nothing and marks it as wanted. The writer then loads it, and runs the batch again.
 */
export class Rows<Row, Column extends string = never> {
  /** Each changed key, with the row that the database has for it. */
  readonly changed = new Map<string, Row | undefined>();
  /** Values to load, by column. */
  readonly #wanted = new Map<Column | 'id', Set<string>>();
  readonly #source: RowSource<Row, Column>;
  readonly #journal: Journal;
  /** Undefined means that the row is known not to exist. */
  readonly #rows = new Map<string, Row | undefined>();
  readonly #indexes: Map<Column, Index<Row>>;

  constructor(source: RowSource<Row, Column>, journal: Journal) {
    this.#source = source;
    this.#journal = journal;
    this.#indexes = new Map(source.lookups.map((column) => [column, { rows: new Map(), complete: new Set() }]));
  }

  get size(): number {
    let size = this.#rows.size;
    for (const { complete } of this.#indexes.values()) size += complete.size;
    return size;
  }

  get(key: string): Row | undefined {
    if (!this.#rows.has(key)) this.#want('id', key);
    return this.#rows.get(key);
  }

  where(column: Column, value: string): Row[] {
    return [...(this.#lookUp(column, value)?.values() ?? [])];
  }

  count(column: Column, value: string): number {
    return this.#lookUp(column, value)?.size ?? 0;
  }

  put(row: Row): void {
    this.#change(this.#source.key(row), row);
  }

  remove(key: string): void {
    this.#change(key, undefined);
  }

  takeWanted(): Array<[column: Column | 'id', values: string[]]> {
    if (this.#wanted.size === 0) return [];
    const wanted = [...this.#wanted];
    this.#wanted.clear();
    return wanted.map(([column, values]) => [column, [...values]]);
  }

  /** Caches the rows that the database returned for one wanted column. */
  fill(column: Column | 'id', values: string[], found: Row[]): void {
    for (const row of found) this.#set(this.#source.key(row), row);
    for (const value of values) {
      if (column !== 'id') this.#indexes.get(column)?.complete.add(value);
      else if (!this.#rows.has(value)) this.#rows.set(value, undefined);
    }
  }

  /** Caches a change that another node has committed. */
  applyChange(key: string, row: Row | undefined): void {
    this.#set(key, row);
  }

  clearCache(): void {
    const indexes = [...this.#indexes.values()].flatMap(({ rows, complete }) => [rows, complete]);
    for (const held of [this.#wanted, this.changed, this.#rows, ...indexes]) held.clear();
  }

  #lookUp(column: Column, value: string): Map<string, Row> | undefined {
    const index = this.#indexes.get(column);
    if (!index?.complete.has(value)) this.#want(column, value);
    return index?.rows.get(value);
  }

  #want(column: Column | 'id', value: string): void {
    this.#wanted.set(column, (this.#wanted.get(column) ?? new Set<string>()).add(value));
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
    const [was, is] = [this.#rows.get(key), row].map((it) => (it ? this.#source.columns(it) : undefined));
    for (const [column, { rows }] of this.#indexes) {
      const [from, to] = [was?.[column], is?.[column]];
      if (typeof from === 'string' && rows.get(from)?.delete(key) && rows.get(from)?.size === 0) rows.delete(from);
      if (typeof to === 'string') rows.set(to, (rows.get(to) ?? new Map<string, Row>()).set(key, row as Row));
    }
    this.#rows.set(key, row);
  }
}
