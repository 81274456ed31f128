import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser';
import { checkWay, type Document, lineEndOf, lineStart, type Path, splice, Unreadable, valueAt } from './document.ts';

type Table = AST.TOMLTopLevelTable | AST.TOMLTable | AST.TOMLInlineTable;

/** A table or a pair, with its whole key. */
interface Part<Node = Table | AST.TOMLKeyValue> {
  path: Path;
  node: Node;
}

const startsWith = (path: Path, prefix: Path): boolean => prefix.every((step, depth) => path[depth] === step);
const isTablePart = (part: Part): part is Part<Table> => part.node.type !== 'TOMLKeyValue';

/** Each part comes before those within it. */
function partsOf(node: Table | AST.TOMLKeyValue, outer: Path): Part[] {
  if (node.type === 'TOMLKeyValue') {
    const path = [...outer, ...getStaticTOMLValue(node.key)];
    return [{ path, node }, ...(node.value.type === 'TOMLInlineTable' ? partsOf(node.value, path) : [])];
  }
  const path = node.type === 'TOMLTable' ? node.resolvedKey : outer;
  return [{ path, node }, ...node.body.flatMap((inner) => partsOf(inner, path))];
}

/** Strings, and lists of them, are spelt as in JSON. */
const print = (value: unknown): string =>
  Array.isArray(value) ? `[${value.map(print).join(', ')}]` : JSON.stringify(value);

/** Sets only strings and lists of strings, under bare keys. */
export class TomlDocument implements Document {
  text = '';
  #parts: Part[] = [];
  #value: unknown;

  constructor(text: string) {
    this.#load(text);
  }

  get(path: Path): unknown {
    return valueAt(this.#value, path);
  }

  set(path: Path, value: unknown): void {
    checkWay(this.#value, path);
    const found = this.#parts.find((part) => part.path.length === path.length && startsWith(part.path, path))?.node;
    if (found?.type === 'TOMLKeyValue') this.#load(splice(this.text, ...found.value.range, print(value)));
    else this.#add(path, print(value));
  }

  remove(path: Path): void {
    const node = this.#parts.find((part) => startsWith(part.path, path))?.node;
    if (!node) return;
    this.#load(node.parent.type === 'TOMLInlineTable' ? this.#withoutMember(node) : this.#withoutLines(node));
    this.remove(path);
  }

  #load(text: string): void {
    try {
      const program = parseTOML(text);
      this.#parts = partsOf(program.body[0], []);
      this.#value = structuredClone(getStaticTOMLValue(program));
      this.text = text;
    } catch (error) {
      throw error instanceof ParseError ? new Unreadable(`line ${error.lineNumber}: ${error.message}`) : error;
    }
  }

  /** TOML lets a table be defined in one place and manner only, so a pair goes where its table is begun. */
  #add(path: Path, value: string): void {
    const { text } = this;
    const eol = lineEndOf(text);
    const parent = path.slice(0, -1);
    const tables = this.#parts.filter(isTablePart).filter((part) => startsWith(parent, part.path));
    const holder = tables.reduce((deepest, part) => (part.path.length > deepest.path.length ? part : deepest));
    const pair = `${path.slice(holder.path.length).join('.')} = ${value}`;

    if (holder.node.type === 'TOMLInlineTable') {
      const last = holder.node.body.at(-1);
      const at = last?.range[1] ?? holder.node.range[0] + 1;
      this.#load(splice(text, at, at, last ? `, ${pair}` : pair));
      return;
    }
    const sibling = this.#parts.findLast(
      (part) => part.node.parent === holder.node && !isTablePart(part) && startsWith(part.path, parent),
    );
    const anchor = sibling?.node ?? (holder.path.length === parent.length ? holder.node : undefined);
    if (anchor) {
      const at = this.#lineEnd(anchor.range[1]);
      this.#load(splice(text, at, at, eol + pair));
      return;
    }
    const table = `[${parent.join('.')}]${eol}${path.at(-1)} = ${value}`;
    this.#load(text === '' ? table + eol : text.endsWith('\n') ? text + eol + table + eol : text + eol + eol + table);
  }

  #lineEnd(offset: number): number {
    return offset + this.text.slice(offset).search(/\r?\n|$/);
  }

  #withoutMember({ range: [start, end] }: Part['node']): string {
    const [before, after] = [this.text.slice(0, start), this.text.slice(end)];
    return /,\s*$/.test(before) ? before.replace(/,\s*$/, '') + after : before + after.replace(/^\s*,\s*/, '');
  }

  /** A table takes the blank line before it along. */
  #withoutLines({ type, range: [start, end] }: Part['node']): string {
    const [before, after] = [this.text.slice(0, lineStart(this.text, start)), this.text.slice(this.#lineEnd(end))];
    if (before.trim() === '') return after.trimStart();
    const kept = type === 'TOMLTable' ? before.replace(/(?<=\n)\r?\n$/, '') : before;
    return after === '' ? kept.replace(/\r?\n$/, '') : kept + after.replace(/^\r?\n/, '');
  }
}
