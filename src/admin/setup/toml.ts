import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser';
import {
  checkPathTypes,
  detectLineEnding,
  type KeyPath,
  lineStart,
  type SettingsDocument,
  splice,
  UnreadableSettingsError,
  valueAt,
} from './document.ts';

type Table = AST.TOMLTopLevelTable | AST.TOMLTable | AST.TOMLInlineTable;

/** A table or a key-value pair, with its full path. */
interface PathNode<Node = Table | AST.TOMLKeyValue> {
  path: KeyPath;
  node: Node;
}

const startsWith = (path: KeyPath, prefix: KeyPath): boolean => prefix.every((step, depth) => path[depth] === step);
const isTableNode = (item: PathNode): item is PathNode<Table> => item.node.type !== 'TOMLKeyValue';

/** Lists a node and everything nested in it, parents first. */
function flattenNodes(node: Table | AST.TOMLKeyValue, outer: KeyPath): PathNode[] {
  if (node.type === 'TOMLKeyValue') {
    const path = [...outer, ...getStaticTOMLValue(node.key)];
    return [{ path, node }, ...(node.value.type === 'TOMLInlineTable' ? flattenNodes(node.value, path) : [])];
  }
  const path = node.type === 'TOMLTable' ? node.resolvedKey : outer;
  return [{ path, node }, ...node.body.flatMap((inner) => flattenNodes(inner, path))];
}

/** Strings and lists of strings are written as in JSON. */
const print = (value: unknown): string =>
  Array.isArray(value) ? `[${value.map(print).join(', ')}]` : JSON.stringify(value);

/** Edits TOML. It can set only strings and lists of strings, under bare keys. */
export class TomlDocument implements SettingsDocument {
  text = '';
  #nodes: PathNode[] = [];
  #value: unknown;

  constructor(text: string) {
    this.#load(text);
  }

  get(path: KeyPath): unknown {
    return valueAt(this.#value, path);
  }

  set(path: KeyPath, value: unknown): void {
    checkPathTypes(this.#value, path);
    const found = this.#nodes.find((item) => item.path.length === path.length && startsWith(item.path, path))?.node;
    if (found?.type === 'TOMLKeyValue') this.#load(splice(this.text, ...found.value.range, print(value)));
    else this.#add(path, print(value));
  }

  remove(path: KeyPath): void {
    const node = this.#nodes.find((item) => startsWith(item.path, path))?.node;
    if (!node) return;
    this.#load(node.parent.type === 'TOMLInlineTable' ? this.#withoutMember(node) : this.#withoutLines(node));
    this.remove(path);
  }

  #load(text: string): void {
    try {
      const program = parseTOML(text);
      this.#nodes = flattenNodes(program.body[0], []);
      this.#value = structuredClone(getStaticTOMLValue(program));
      this.text = text;
    } catch (error) {
      throw error instanceof ParseError
        ? new UnreadableSettingsError(`line ${error.lineNumber}: ${error.message}`)
        : error;
    }
  }

  /**
   * TOML allows a table to be defined in only one place and one style, so a pair is added where its table is defined.
   */
  #add(path: KeyPath, value: string): void {
    const { text } = this;
    const eol = detectLineEnding(text);
    const parent = path.slice(0, -1);
    const tables = this.#nodes.filter(isTableNode).filter((item) => startsWith(parent, item.path));
    const holder = tables.reduce((deepest, item) => (item.path.length > deepest.path.length ? item : deepest));
    const pair = `${path.slice(holder.path.length).join('.')} = ${value}`;

    if (holder.node.type === 'TOMLInlineTable') {
      const last = holder.node.body.at(-1);
      const at = last?.range[1] ?? holder.node.range[0] + 1;
      this.#load(splice(text, at, at, last ? `, ${pair}` : pair));
      return;
    }
    const sibling = this.#nodes.findLast(
      (item) => item.node.parent === holder.node && !isTableNode(item) && startsWith(item.path, parent),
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

  #withoutMember({ range: [start, end] }: PathNode['node']): string {
    const [before, after] = [this.text.slice(0, start), this.text.slice(end)];
    return /,\s*$/.test(before) ? before.replace(/,\s*$/, '') + after : before + after.replace(/^\s*,\s*/, '');
  }

  /** Removing a table also removes the blank line before it. */
  #withoutLines({ type, range: [start, end] }: PathNode['node']): string {
    const [before, after] = [this.text.slice(0, lineStart(this.text, start)), this.text.slice(this.#lineEnd(end))];
    if (before.trim() === '') return after.trimStart();
    const head = type === 'TOMLTable' ? before.replace(/(?<=\n)\r?\n$/, '') : before;
    return after === '' ? head.replace(/\r?\n$/, '') : head + after.replace(/^\r?\n/, '');
  }
}
