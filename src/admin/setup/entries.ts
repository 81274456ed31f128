// The things that Wilco adds to a harness's settings. Each can tell its own from the user's.
import { isDeepStrictEqual } from 'node:util';
import { quote } from '../../host/runtimes/process/shell.ts';
import { type Document, isTable, type Path, valueAt } from './document.ts';

/** How a harness is to start Wilco. */
export interface Program {
  bin: readonly string[];
  home: string;
  harness: string;
}

/** `stale`: it is there, and not as setup would write it now. */
export type EntryState = 'current' | 'stale' | 'missing';

export interface Entry {
  name: string;
  stateIn(document: Document): EntryState;
  write(document: Document): void;
  remove(document: Document): void;
}

const SERVER = 'wilco';

function listAt(document: Document, path: Path): unknown[] {
  const value = document.get(path);
  return Array.isArray(value) ? value : [];
}

const append = (document: Document, path: Path, item: unknown): void =>
  document.set([...path, listAt(document, path).length], item);

const isHollow = (value: unknown): boolean =>
  (Array.isArray(value) || isTable(value)) && Object.keys(value).length === 0;

/** Also removes each list or table that this leaves empty. */
function prune(document: Document, path: Path): void {
  document.remove(path);
  const parent = path.slice(0, -1);
  if (parent.length > 0 && isHollow(document.get(parent))) prune(document, parent);
}

/** Settings under one key. Any others that the user has put beside them stay. */
function fieldsOf(wanted: Record<string, unknown>, path: Path): Array<[Path, unknown]> {
  return Object.entries(wanted).flatMap(([key, value]) =>
    isTable(value) ? fieldsOf(value, [...path, key]) : [[[...path, key], value]],
  );
}

const differing = (document: Document, path: Path, wanted: Record<string, unknown>): Array<[Path, unknown]> =>
  fieldsOf(wanted, path).filter(([field, value]) => !isDeepStrictEqual(document.get(field), value));

function amend(document: Document, path: Path, wanted: Record<string, unknown>): void {
  for (const [field, value] of differing(document, path, wanted)) document.set(field, value);
}

export function server({ bin: [command, ...args], home, harness }: Program, table: string, extra = {}): Entry {
  const path = [table, SERVER];
  const wanted = { command, args: [...args, 'mcp', '--harness', harness], ...extra, env: { WILCO_HOME: home } };
  return {
    name: 'MCP server',
    stateIn(document) {
      if (document.get(path) === undefined) return 'missing';
      return differing(document, path, wanted).length > 0 ? 'stale' : 'current';
    },
    write: (document) => amend(document, path, wanted),
    remove: (document) => prune(document, path),
  };
}

export function listed(name: string, path: Path, item: string): Entry {
  return {
    name,
    stateIn: (document) => (listAt(document, path).includes(item) ? 'current' : 'missing'),
    write: (document) => append(document, path, item),
    remove: (document) => prune(document, [...path, listAt(document, path).indexOf(item)]),
  };
}

const word = (text: string): string => (/^[\w@+:,./-]+$/.test(text) ? text : quote(text));

/** Whether it runs any Wilco's hook, and nothing else: a line that does more is the user's. */
function isHookCommand(command: unknown, tail: string): boolean {
  if (typeof command !== 'string' || !command.endsWith(` ${tail}`)) return false;
  const program = command.slice(0, -tail.length).trimEnd();
  const unquoted = program.replace(/\\.|'[^']*'|"[^"]*"/g, '');
  return /(^|[\s/'"])wilco(\.c?js)?['"]?$/.test(program) && !/[;&|\n]/.test(unquoted);
}

function hook({ bin, home, harness }: Program, event: string, settings: Record<string, unknown>): Entry {
  const tail = `hook ${harness}${settings.asyncRewake ? ' --wait' : ''}`;
  const command = `WILCO_HOME=${word(home)} exec ${bin.map(word).join(' ')} ${tail}`;
  const wanted = { type: 'command', command, ...settings };
  const groups = ['hooks', event];

  const ownIn = (document: Document): Path[] =>
    listAt(document, groups).flatMap((_, group) => {
      const handlers = [...groups, group, 'hooks'];
      return listAt(document, handlers).flatMap((handler, index) =>
        isHookCommand(valueAt(handler, ['command']), tail) ? [[...handlers, index]] : [],
      );
    });

  function drop(document: Document, paths: Path[]): void {
    for (const path of paths.toReversed()) {
      const isAlone = listAt(document, path.slice(0, -1)).length === 1;
      prune(document, isAlone ? path.slice(0, -2) : path);
    }
  }

  return {
    name: `${event} ${settings.asyncRewake ? 'waiter' : 'hook'}`,
    stateIn(document) {
      const [first, ...repeats] = ownIn(document);
      if (!first) return 'missing';
      return repeats.length > 0 || differing(document, first, wanted).length > 0 ? 'stale' : 'current';
    },
    // In place, since Codex ties its trust in each of the user's hooks to that hook's position.
    write(document) {
      const [first, ...repeats] = ownIn(document);
      drop(document, repeats);
      if (first) amend(document, first, wanted);
      else append(document, groups, { hooks: [wanted] });
    },
    remove: (document) => drop(document, ownIn(document)),
  };
}

export const hooks = (wilco: Program, events: string[], settings: Record<string, unknown>): Entry[] =>
  events.map((event) => hook(wilco, event, settings));
