// Edits JSON with comments. The library's own `modify` drops the comments beside an edit and reformats nearby lines.
import { createScanner, getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import {
  checkPathTypes,
  detectLineEnding,
  indentAt,
  type KeyPath,
  type SettingsDocument,
  splice,
  UnreadableSettingsError,
  valueAt,
} from './document.ts';

const endOf = ({ offset, length }: Node): number => offset + length;

const nestValue = (path: KeyPath, value: unknown): unknown =>
  path.reduceRight((inner, step) => (typeof step === 'number' ? [inner] : { [step]: inner }), value);

/** If a key appears twice, the last one wins. */
function childOf(node: Node | undefined, step: string | number): Node | undefined {
  if (typeof step === 'number') return node?.type === 'array' ? node.children?.[step] : undefined;
  return node?.children?.findLast(({ children }) => children?.[0]?.value === step)?.children?.[1];
}

function parse(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return root;
  const what = printParseErrorCode(first.error).replace(/(?<=.)[A-Z]/g, ' $&');
  throw new UnreadableSettingsError(`line ${text.slice(0, first.offset).split('\n').length}: ${what.toLowerCase()}`);
}

export class JsonDocument implements SettingsDocument {
  text = '';
  #root: Node | undefined;
  #value: unknown;

  constructor(text: string) {
    const eol = detectLineEnding(text);
    this.#load(parse(text) ? text : `${text.trim() && `${text.trimEnd()}${eol}`}{}${eol}`);
  }

  get(path: KeyPath): unknown {
    return valueAt(this.#value, path);
  }

  /** An index beyond a list's end appends to it. */
  set(path: KeyPath, value: unknown): void {
    checkPathTypes(this.#value, path);
    const existingDepth = path.findLastIndex((_, depth) => this.#find(path.slice(0, depth + 1))) + 1;
    const node = this.#find(path.slice(0, existingDepth)) as Node;
    const [step, ...rest] = path.slice(existingDepth);
    if (step !== undefined) this.#append(node, step, nestValue(rest, value));
    else this.#load(splice(this.text, node.offset, endOf(node), this.#print(value, indentAt(this.text, node.offset))));
  }

  remove(path: KeyPath): void {
    const node = this.#find(path);
    const member = node?.parent?.type === 'property' ? node.parent : node;
    if (!member?.parent) return;
    const { offset: opening, children: siblings = [] } = member.parent;
    const previous = siblings[siblings.indexOf(member) - 1];
    const comma = this.#commaAfter(member) ?? (previous && this.#commaAfter(previous));
    const text = comma === undefined ? this.text : splice(this.text, comma, comma + 1);
    const shift = comma !== undefined && comma < member.offset ? 1 : 0;
    const [before, after] = [text.slice(0, member.offset - shift), text.slice(endOf(member) - shift)];
    const trimmed = before.trimEnd();
    const isEmptied = trimmed.length === opening + 1 && /^\s*[\]}]/.test(after);
    // The line break before the member may end a comment, so remove it only if another line break follows.
    const keepsBreak = before.includes('\n', trimmed.length) && !/^[ \t]*\r?\n/.test(after);
    this.#load(isEmptied ? trimmed + after.trimStart() : (keepsBreak ? before : trimmed) + after);
  }

  #load(text: string): void {
    this.#root = parse(text);
    // The parser's objects have no prototype, and so would not equal plain ones.
    this.#value = structuredClone(getNodeValue(this.#root as Node));
    this.text = text;
  }

  #find(path: KeyPath): Node | undefined {
    return path.reduce(childOf, this.#root);
  }

  #commaAfter(node: Node): number | undefined {
    const scanner = createScanner(this.text, true);
    scanner.setPosition(endOf(node));
    scanner.scan();
    return this.text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
  }

  get #indentStep(): string {
    return /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? '  ';
  }

  #print(value: unknown, indent: string): string {
    return JSON.stringify(value, null, this.#indentStep).replaceAll('\n', detectLineEnding(this.text) + indent);
  }

  #append(container: Node, step: string | number, value: unknown): void {
    const { text } = this;
    const closing = endOf(container) - 1;
    const last = container.children?.at(-1);
    const hasTrailingComma = last !== undefined && this.#commaAfter(last) !== undefined;
    const key = typeof step === 'string' ? `${JSON.stringify(step)}: ` : '';
    // Insert after any comment, which belongs to the existing members.
    const at = text.slice(0, closing).trimEnd().length;
    const isOneLine = !text.slice(container.offset, closing).includes('\n');
    const [eol, outer] = [detectLineEnding(text), indentAt(text, container.offset)];
    const indent = last && !isOneLine ? indentAt(text, last.offset) : outer + this.#indentStep;
    const member =
      last && isOneLine ? ` ${key}${JSON.stringify(value)}` : eol + indent + key + this.#print(value, indent);
    const ending = (hasTrailingComma ? ',' : '') + (!last && isOneLine ? eol + outer : '');
    const extended = splice(text, at, at, member + ending);
    this.#load(last && !hasTrailingComma ? splice(extended, endOf(last), endOf(last), ',') : extended);
  }
}
