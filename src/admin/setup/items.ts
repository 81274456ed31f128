// The items that Wilco adds to a harness's settings. Each item can distinguish Wilco's settings from the user's.
import { isDeepStrictEqual } from 'node:util';
import { quote } from '../../host/runtimes/process/shell.ts';
import { isTable, type KeyPath, type SettingsDocument, valueAt } from './document.ts';

/** How a harness should start Wilco. */
export interface WilcoCommand {
  bin: readonly string[];
  home: string;
  harness: string;
}

/** `stale`: the item is present, but differs from what setup would write now. */
export type SetupItemState = 'current' | 'stale' | 'missing';

export interface SetupItem {
  name: string;
  stateIn(document: SettingsDocument): SetupItemState;
  write(document: SettingsDocument): void;
  remove(document: SettingsDocument): void;
}

const SERVER_NAME = 'wilco';

function listAt(document: SettingsDocument, path: KeyPath): unknown[] {
  const value = document.get(path);
  return Array.isArray(value) ? value : [];
}

const append = (document: SettingsDocument, path: KeyPath, item: unknown): void =>
  document.set([...path, listAt(document, path).length], item);

const isEmptyContainer = (value: unknown): boolean =>
  (Array.isArray(value) || isTable(value)) && Object.keys(value).length === 0;

/** Removes a value, and then each list or table that this leaves empty. */
function prune(document: SettingsDocument, path: KeyPath): void {
  document.remove(path);
  const parent = path.slice(0, -1);
  if (parent.length > 0 && isEmptyContainer(document.get(parent))) prune(document, parent);
}

/**
 * Flattens settings into paths and values. Writing them one by one keeps any settings that the user added beside them.
 */
function flattenFields(wanted: Record<string, unknown>, path: KeyPath): Array<[KeyPath, unknown]> {
  return Object.entries(wanted).flatMap(([key, value]) =>
    isTable(value) ? flattenFields(value, [...path, key]) : [[[...path, key], value]],
  );
}

const findChangedFields = (
  document: SettingsDocument,
  path: KeyPath,
  wanted: Record<string, unknown>,
): Array<[KeyPath, unknown]> =>
  flattenFields(wanted, path).filter(([field, value]) => !isDeepStrictEqual(document.get(field), value));

function updateFields(document: SettingsDocument, path: KeyPath, wanted: Record<string, unknown>): void {
  for (const [field, value] of findChangedFields(document, path, wanted)) document.set(field, value);
}

export function mcpServerItem(
  { bin: [command, ...args], home, harness }: WilcoCommand,
  table: string,
  extra = {},
): SetupItem {
  const path = [table, SERVER_NAME];
  const wanted = { command, args: [...args, 'mcp', '--harness', harness], ...extra, env: { WILCO_HOME: home } };
  return {
    name: 'MCP server',
    stateIn(document) {
      if (document.get(path) === undefined) return 'missing';
      return findChangedFields(document, path, wanted).length > 0 ? 'stale' : 'current';
    },
    write: (document) => updateFields(document, path, wanted),
    remove: (document) => prune(document, path),
  };
}

export function listItem(name: string, path: KeyPath, item: string): SetupItem {
  return {
    name,
    stateIn: (document) => (listAt(document, path).includes(item) ? 'current' : 'missing'),
    write: (document) => append(document, path, item),
    remove: (document) => prune(document, [...path, listAt(document, path).indexOf(item)]),
  };
}

const quoteIfNeeded = (text: string): string => (/^[\w@+:,./-]+$/.test(text) ? text : quote(text));

/**
 * Whether the command runs the hook of any Wilco installation, and nothing else. A command that does more is the
 * user's.
 */
function isHookCommand(command: unknown, tail: string): boolean {
  if (typeof command !== 'string' || !command.endsWith(` ${tail}`)) return false;
  const program = command.slice(0, -tail.length).trimEnd();
  const unquoted = program.replace(/\\.|'[^']*'|"[^"]*"/g, '');
  return /(^|[\s/'"])wilco(\.c?js)?['"]?$/.test(program) && !/[;&|\n]/.test(unquoted);
}

function hookItem({ bin, home, harness }: WilcoCommand, event: string, settings: Record<string, unknown>): SetupItem {
  const tail = `hook ${harness}${settings.asyncRewake ? ' --wait' : ''}`;
  const command = `WILCO_HOME=${quoteIfNeeded(home)} exec ${bin.map(quoteIfNeeded).join(' ')} ${tail}`;
  const wanted = { type: 'command', command, ...settings };
  const groups = ['hooks', event];

  const findOwnHooks = (document: SettingsDocument): KeyPath[] =>
    listAt(document, groups).flatMap((_, group) => {
      const handlers = [...groups, group, 'hooks'];
      return listAt(document, handlers).flatMap((handler, index) =>
        isHookCommand(valueAt(handler, ['command']), tail) ? [[...handlers, index]] : [],
      );
    });

  function removeHooks(document: SettingsDocument, paths: KeyPath[]): void {
    for (const path of paths.toReversed()) {
      const isAlone = listAt(document, path.slice(0, -1)).length === 1;
      prune(document, isAlone ? path.slice(0, -2) : path);
    }
  }

  return {
    name: `${event} ${settings.asyncRewake ? 'waiter' : 'hook'}`,
    stateIn(document) {
      const [first, ...duplicates] = findOwnHooks(document);
      if (!first) return 'missing';
      return duplicates.length > 0 || findChangedFields(document, first, wanted).length > 0 ? 'stale' : 'current';
    },
    // Edit in place, because Codex ties its trust in each of the user's hooks to that hook's position.
    write(document) {
      const [first, ...duplicates] = findOwnHooks(document);
      removeHooks(document, duplicates);
      if (first) updateFields(document, first, wanted);
      else append(document, groups, { hooks: [wanted] });
    },
    remove: (document) => removeHooks(document, findOwnHooks(document)),
  };
}

export const hookItems = (wilco: WilcoCommand, events: string[], settings: Record<string, unknown>): SetupItem[] =>
  events.map((event) => hookItem(wilco, event, settings));
