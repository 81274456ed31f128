// Reads the files in which runtimes keep their settings.
import { statSync } from 'node:fs';
import { extname } from 'node:path';
import { type ParseError, parse as parseJsonc, printParseErrorCode } from 'jsonc-parser';
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import { parse as parseYaml } from 'yaml';
import { readText } from '../../home/files.ts';
import { messageOf, WilcoError } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { findYamlExcess } from '../../protocol/yaml.ts';

/** Each runtime defines its own settings, and Wilco looks at only a few. */
export type Table = Record<string, unknown>;

export const MAX_SETTINGS_MIB = 4;
const MAX_YAML_TOKENS = 100_000;
const MAX_TOML_BRACKETS = 5000;
const TOO_DEEP = `they can be at most ${limits.jsonDepth} levels deep`;

export const isTable = (value: unknown): value is Table =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const tableOf = (value: unknown): Table => (isTable(value) ? value : {});

/** A text, or the texts in a list. */
export const textsOf = (value: unknown): string[] => [value].flat().filter((it) => typeof it === 'string');

export const omit = (table: unknown, keys: string[]): Table =>
  Object.fromEntries(Object.entries(tableOf(table)).filter(([key]) => !keys.includes(key)));

export const pick = (table: unknown, pattern: RegExp): Table =>
  Object.fromEntries(Object.entries(tableOf(table)).filter(([key]) => pattern.test(key)));

/** Merges at every depth. The later table wins, and a key keeps its first place. */
export function merge(earlier: Table, later: Table): Table {
  const merged = Object.entries(later).map(([key, value]) => {
    const before = earlier[key];
    return [key, isTable(before) && isTable(value) ? merge(before, value) : value];
  });
  return { ...earlier, ...Object.fromEntries(merged) };
}

/** The texts under the keys that match, at any depth. */
export function findTexts(value: unknown, pattern: RegExp): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    typeof inner === 'string' && pattern.test(key) ? inner : findTexts(inner, pattern),
  );
}

function parseJson(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parseJsonc(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value;
  throw new Error(`${printParseErrorCode(first.error)} in line ${text.slice(0, first.offset).split('\n').length}`);
}

function parseYamlSettings(text: string): unknown {
  const excess = findYamlExcess(text, MAX_YAML_TOKENS);
  if (excess) throw excess;
  return parseYaml(text, { uniqueKeys: false, prettyErrors: false, logLevel: 'error' });
}

const TOML_TEXT_OR_BRACKET = /("""|''')[\s\S]*?(?:\1|$)|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|'[^'\n]*'?|#.*|[[\]{}]/g;

/** The brackets are counted first, because the parser's time grows with the square of their depth and number. */
function parseTomlSettings(text: string): unknown {
  let [depth, opened] = [0, 0];
  for (const [token] of text.matchAll(TOML_TEXT_OR_BRACKET)) {
    if (token === ']' || token === '}') depth--;
    if (token !== '[' && token !== '{') continue;
    if (++depth > limits.jsonDepth) throw new Error(TOO_DEEP);
    if (++opened > MAX_TOML_BRACKETS) throw new Error(`they can have at most ${MAX_TOML_BRACKETS} tables and lists`);
  }
  return getStaticTOMLValue(parseTOML(text));
}

/** Stops at the first deep value, so it also ends for a YAML alias that contains itself. */
const isDeeperThan = (levels: number, value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (levels === 0 || Object.values(value).some((it) => isDeeperThan(levels - 1, it)));

const PARSERS: Record<string, (text: string) => unknown> = {
  '.toml': parseTomlSettings,
  '.yaml': parseYamlSettings,
};

const unreadable = (name: string, cause: string): WilcoError =>
  new WilcoError('user_error', `Wilco cannot read your settings in ${name}: ${cause}. Fix them, and try again.`);

/** The format follows from the name. Throws rather than go on without the deny rules that the text may hold. */
export function parseSettings(name: string, text = ''): Table {
  let settings: unknown;
  try {
    settings = (PARSERS[extname(name)] ?? parseJson)(text);
  } catch (error) {
    // The parsers recurse, and so report a very deep text by overflowing the stack.
    throw unreadable(name, error instanceof RangeError ? TOO_DEEP : messageOf(error));
  }
  if (isDeeperThan(limits.jsonDepth, settings)) throw unreadable(name, TOO_DEEP);
  return tableOf(settings);
}

/** Undefined unless the path is an ordinary file, since reading a pipe would never end. */
export function readSettingsText(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return undefined;
  if (stats.size > MAX_SETTINGS_MIB * 2 ** 20)
    throw unreadable(path, `the file is larger than ${MAX_SETTINGS_MIB} MiB`);
  return readText(path);
}
