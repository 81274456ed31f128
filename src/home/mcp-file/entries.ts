// Finds the list of servers in a file's JSON, which may have comments and trailing commas.
import { findNodeAtLocation, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';

/** VS Code has `servers` in mcp.json, and `mcp.servers` in settings.json. */
const LIST_PATHS = [['mcpServers'], ['servers'], ['mcp', 'servers'], ['mcp.servers']];
const EXAMPLE = '{"mcpServers": {"NAME": {"command": "…"}}}';

const lineAt = (text: string, offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;

function parse(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return root;
  // The text is not quoted, because it may be a secret.
  const what = printParseErrorCode(first.error).replace(/(?<=.)[A-Z]/g, ' $&');
  throw new Error(`line ${lineAt(text, first.offset)} is not valid JSON (${what.toLowerCase()}).`);
}

function propertiesOf({ children = [] }: Node, text: string): Map<string, Node> {
  const properties = new Map<string, Node>();
  for (const [key, value] of children.map((property) => property.children ?? [])) {
    if (!key || !value) continue;
    if (properties.has(key.value))
      throw new Error(`line ${lineAt(text, key.offset)} repeats ${JSON.stringify(key.value)}. Keep one of them.`);
    properties.set(key.value, value);
  }
  return properties;
}

/** A number stays as it was written: as a float, a long id or the version 1.10 would change. */
function toValue(node: Node, text: string): unknown {
  if (node.type === 'number') return text.slice(node.offset, node.offset + node.length);
  if (node.type === 'array') return node.children?.map((child) => toValue(child, text));
  if (node.type !== 'object') return node.value;
  return Object.fromEntries([...propertiesOf(node, text)].map(([key, value]) => [key, toValue(value, text)]));
}

const isServer = (node: Node): boolean => ['command', 'url'].some((key) => findNodeAtLocation(node, [key]));

function findList(root: Node, text: string): Node | undefined {
  const properties = propertiesOf(root, text);
  const lists = LIST_PATHS.flatMap((path) => findNodeAtLocation(root, path) ?? []);
  // A Claude Code plugin lists its servers at the top level.
  if (lists.length === 0) return [...properties.values()].every(isServer) ? root : undefined;
  const [list, ...others] = lists.filter(({ children }) => children?.length !== 0);
  if (others.length > 0) throw new Error('it has both "mcpServers" and "servers". Keep one of them.');
  return list;
}

/** Each server's name and its unchecked settings. */
export function findServerEntries(text: string): Array<[name: string, entry: unknown]> {
  const root = parse(text);
  const list = root?.type === 'object' ? findList(root, text) : undefined;
  const entries = list?.type === 'object' ? [...propertiesOf(list, text)] : [];
  if (entries.length === 0) throw new Error(`it lists no MCP servers. Write them as ${EXAMPLE}.`);
  return entries.map(([name, node]) => [name, toValue(node, text)]);
}
