// Random histories of one task, and what its files must be afterwards. Nothing here uses Wilco's code, or git's.
import fc from 'fast-check';

export type File = { mode: '100644' | '100755' | '120000'; bytes: string };

/** By path. `bytes` has one character to a byte. */
export type Files = Map<string, File>;

export const AGENTS = ['one', 'two'] as const;

const NAMES = [
  'a',
  'b.txt',
  'd',
  'd/x',
  'd/e/y',
  'a b',
  '-rf',
  '"q\\',
  "it's $x",
  'é漢',
  'line\nbreak',
  '*',
  ':(top)t\tb',
];

const text = fc.array(fc.constantFrom('alpha\n', 'beta\r\n', '\n', '\xe9\n', 'diff --git a b\n', 'no end'), {
  maxLength: 8,
});
const file: fc.Arbitrary<File> = fc.oneof(
  fc.record({ mode: fc.constantFrom('100644', '100755'), bytes: text.map((lines) => lines.join('')) }),
  fc.record({ mode: fc.constant('100644'), bytes: fc.uint8Array().map((it) => String.fromCharCode(0, ...it)) }),
  fc.record({ mode: fc.constant('120000'), bytes: fc.constantFrom('nowhere', '../../no such file') }),
);
const edit = fc.record({
  type: fc.constantFrom('write', 'write', 'append', 'rename', 'remove', 'chmod'),
  name: fc.constantFrom(...NAMES),
  pick: fc.nat(20),
  file,
});
const edits = fc.array(edit, { minLength: 1, maxLength: 5 });

/** `at` counts the git commands that the host runs. With `script`, the one that runs in a worktree dies too. */
const kill = (steps: number) =>
  fc.option(
    fc.record({ victim: fc.constantFrom('host', 'host', 'script', 'relay'), at: fc.integer({ min: 1, max: steps }) }),
    { freq: 4 },
  );

const turn = fc.record({
  edits,
  git: fc.constantFrom('none', 'stage', 'commit', 'amend', 'rebase', 'branch', 'detach', 'leave'),
  /** Whether it adds a line to the file that everyone adds to, which conflicts. */
  logs: fc.boolean(),
});

const round = fc.record({
  /** At once, each in a folder of its own. */
  turns: fc.array(turn, { minLength: 1, maxLength: 2 }),
  swapsAgents: fc.boolean(),
  swapsFolders: fc.boolean(),
  kill: kill(130),
  owner: fc.record({ move: fc.constantFrom('none', 'commit', 'log', 'rewrite'), edits }),
});

const history = fc.record({
  rounds: fc.array(round, { minLength: 1, maxLength: 3 }),
  checkout: fc.constantFrom('base', 'base', 'other', 'detached', 'linked'),
  dirt: fc.subarray(['staged', 'unstaged', 'untracked', 'deleted', 'ignored'] as const),
  /** Uncommitted work on a path that the task changes. */
  obstacle: fc.option(
    fc.record({ pick: fc.nat(20), state: fc.constantFrom('unstaged', 'staged', 'ignored'), isInside: fc.boolean() }),
    { freq: 2 },
  ),
  kill: kill(35),
});

type ValueOf<Arbitrary> = Arbitrary extends fc.Arbitrary<infer Value> ? Value : never;
export type History = ValueOf<typeof history>;
export type Turn = ValueOf<typeof turn>;

/** The first values of neighbouring seeds are alike. */
export const historyOf = (seed: number): History => fc.sample(history, { seed, numRuns: 3, unbiased: true })[2];

/** Removes whatever is at a path, above it or below it. */
function put(files: Files, path: string, file: File) {
  for (const other of files.keys())
    if (other.startsWith(`${path}/`) || path.startsWith(`${other}/`)) files.delete(other);
  files.set(path, file);
}

export function applyEdits(files: Files, folder: string, edits: Turn['edits']) {
  for (const { type, name, pick, file } of edits) {
    const existing = [...files].filter(([path]) => path.startsWith(`${folder}/`) && !path.endsWith('/keep'));
    const [path, old] = existing[pick % existing.length] ?? [];
    if (type === 'write' || !path || !old) put(files, `${folder}/${name}`, file);
    else if (type === 'append') files.set(path, { ...old, bytes: `${old.bytes}more` });
    else if (type === 'chmod') files.set(path, { ...old, mode: old.mode === '100644' ? '100755' : '100644' });
    else {
      files.delete(path);
      if (type === 'rename') put(files, `${folder}/${name}`, old);
    }
  }
}

export const changedPaths = (before: Files, after: Files) =>
  [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => JSON.stringify(before.get(path)) !== JSON.stringify(after.get(path)),
  );

export const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** Shell lines that touch only what differs. They can run again after being cut short, as a turn may. */
export function scriptFor(before: Files, after: Files) {
  const paths = changedPaths(before, after);
  const writes = paths.flatMap((path) => {
    const [file, to] = [after.get(path), quote(path)];
    if (!file) return [];
    const octal = [...file.bytes].map((it) => `\\${it.charCodeAt(0).toString(8).padStart(3, '0')}`).join('');
    const write = `printf '${octal}' > ${to}; chmod ${file.mode.slice(3)} ${to}`;
    const folder = quote(path.replace(/\/[^/]*$/, ''));
    return `mkdir -p ${folder}; ${file.mode === '120000' ? `ln -s ${quote(file.bytes)} ${to}` : write}`;
  });
  return [...paths.map((path) => `rm -rf ${quote(path)}`), ...writes].join('\n');
}
