import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type GitStream, readDiff } from '../../src/host/tasks/diff.ts';
import { OwnerRepository } from '../../src/host/worktrees/owner-repository.ts';
import { type ChangedFile, changedFileSchema, diffLimits } from '../../src/protocol/diffs.ts';
import { scratchDir } from '../support/scope.ts';

/** By path. Paths and contents have one character to a byte. */
type Files = Map<string, { mode: string; content: string }>;

const MiB = 1024 * 1024;
const bytes = (text: string) => Buffer.from(text, 'latin1');
const utf8 = (text: string) => Buffer.from(text).toString('latin1');
const filesOf = (contents: Record<string, string>): Files =>
  new Map(Object.entries(contents).map(([path, content]) => [path, { mode: '100644', content }]));

function createRepository() {
  const root = scratchDir();
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  const sh = (line: string, input?: Buffer) =>
    execFileSync('sh', ['-ec', line], { cwd: root, env, input, stdio: 'pipe', maxBuffer: 64 * MiB }).toString();
  sh('git init -q; git config core.compression 0');
  const gitDir = join(root, '.git');
  const owner = new OwnerRepository({ root, gitDir, commonDir: gitDir }, process.env.PATH ?? '');
  const quoted = (path: string) =>
    path.replace(/[^\w/]/g, (it) => `\\${it.charCodeAt(0).toString(8).padStart(3, '0')}`);
  const commitOf = (ref: string, files: Files) =>
    `reset refs/${ref}\ncommit refs/${ref}\ncommitter A <a@b> 0 +0000\ndata 0\n${[...files]
      .map(([path, { mode, content }]) =>
        mode === '160000'
          ? `M ${mode} ${`${content.length + 1}`.padStart(40, '1')} "${quoted(path)}"\n`
          : `M ${mode} inline "${quoted(path)}"\ndata ${content.length}\n${content}\n`,
      )
      .join('')}\n`;
  return {
    sh,
    owner,
    /** `chunkBytes` is the size of the pieces in which git's output arrives. */
    async diff(before: Files, after: Files, chunkBytes?: number) {
      sh('git fast-import --quiet --force', bytes(commitOf('before', before) + commitOf('after', after)));
      const calls: string[][] = [];
      const git: GitStream = (args, read, input) => {
        calls.push(args);
        return owner.stream(
          args,
          (output) => read(chunkBytes ? Readable.from(cut(output, chunkBytes)) : output),
          input,
        );
      };
      const { list, patch, ...stat } = await readDiff(git, 'refs/before', 'refs/after');
      const files = changedFileSchema.array().parse(JSON.parse(list.toString()));
      const sliceOf = ({ patch: at }: ChangedFile) => at && patch.subarray(at.offset, at.offset + at.length);
      return { stat, files, list, patch, sliceOf, calls };
    },
  };
}

async function* cut(output: Readable, size: number) {
  for await (const chunk of output) for (let at = 0; at < chunk.length; at += size) yield chunk.subarray(at, at + size);
}

const NAMES = [
  ...[
    'a',
    'b.txt',
    'with space',
    'tab\there',
    'new\nline',
    '"quoted"',
    'back\\slash',
    '-dash',
    ':colon',
    '*',
    '1\t2\t',
  ],
  ...['x\ndiff --git a', 'Binary files ', utf8('café'), utf8('\ufeff日本'), 'caf\xe9', 'caf\xe8'],
];
const LINES = [
  'one\n',
  'two\r\n',
  '\n',
  'diff --git a/x b/x\n',
  'Binary files a and b differ\n',
  '\xff\n',
  'no end',
  '\r',
];
const paths = fc.array(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 2 }).map((names) => names.join('/'));
const contents = fc.oneof(
  fc.constant(''),
  { weight: 4, arbitrary: fc.array(fc.constantFrom(...LINES), { maxLength: 30 }).map((lines) => lines.join('')) },
  { weight: 2, arbitrary: fc.uint8Array({ maxLength: 200 }).map((it) => `\0${Buffer.from(it).toString('latin1')}`) },
);
const modes = fc.constantFrom('100644', '100644', '100644', '100755', '120000', '160000');
const fates = fc.constantFrom('add', 'delete', 'keep', 'edit', 'replace', 'mode', 'rename', 'rename and edit');
const changes = fc.record({
  fate: fates,
  path: paths,
  newPath: paths,
  mode: modes,
  newMode: modes,
  content: contents,
  newContent: contents,
});

function put(files: Files, path: string, mode: string, content: string) {
  const clashes = [...files.keys()].some((other) => other.startsWith(`${path}/`) || path.startsWith(`${other}/`));
  if (!clashes) files.set(path, { mode, content: mode === '120000' ? `to${content.replaceAll('\0', '')}` : content });
}

test('for random changes, the patch gives the new tree, and each slice has its own file', async () => {
  const { sh, diff } = createRepository();
  const seen = new Set<string>();
  const chunkSizes = fc.constantFrom(1, 2, 5, 11, 12, 13, 4096);
  const property = fc.asyncProperty(
    fc.array(changes, { maxLength: 24, size: 'max' }),
    chunkSizes,
    async (all, chunkBytes) => {
      const [before, after]: [Files, Files] = [new Map(), new Map()];
      for (const { fate, path, newPath, mode, newMode, content, newContent } of all) {
        if (fate !== 'add') put(before, path, mode, content);
        if (fate === 'delete') continue;
        const edited = fate === 'replace' ? newContent : fate.endsWith('edit') ? `${content}more\n` : content;
        put(after, fate.startsWith('rename') ? newPath : path, fate === 'mode' ? newMode : mode, edited);
      }
      const { stat, files, patch, sliceOf } = await diff(before, after, chunkBytes);

      expect(patch.toString('latin1')).toBe(
        sh('git -c core.compression=1 diff --binary --full-index -M refs/before refs/after | base64').replace(
          /.*/s,
          atob,
        ),
      );
      if (stat.files > 0) {
        const [applied, wanted] = sh(
          'git read-tree refs/before; git apply --cached; git write-tree; git rev-parse refs/after^{tree}',
          patch,
        ).split('\n');
        expect(applied).toBe(wanted);
      }
      expect(Buffer.concat(files.flatMap((file) => sliceOf(file) ?? []))).toEqual(patch);
      expect(new Set(files.map(({ path }) => path)).size).toBe(stat.files);
      const octal = (path: string) =>
        path.replace(/\\(\d{3}|.)/g, (_, it) => (it.length > 1 ? String.fromCharCode(Number.parseInt(it, 8)) : it));
      const stored = (side: Files, path: string) => side.get(utf8(path)) ?? side.get(octal(path.slice(1, -1)));
      for (const file of files) {
        const { path, oldPath, status, oldMode, mode, added, removed, isBinary } = file;
        const [old, now] = [
          status === 'added' ? undefined : stored(before, oldPath ?? path),
          status === 'deleted' ? undefined : stored(after, path),
        ];
        expect([oldMode, mode]).toEqual([old?.mode ?? null, now?.mode ?? null]);
        const slice = sliceOf(file)?.toString('latin1') ?? '';
        const headers = slice.match(/(?<=^|\n)diff --git [^\n]*/g) ?? [];
        const isTypeChange = status === 'modified' && oldMode?.slice(0, 2) !== mode?.slice(0, 2);
        expect([slice.startsWith('diff --git '), headers.length, new Set(headers).size]).toEqual([
          true,
          isTypeChange ? 2 : 1,
          1,
        ]);
        if (/^[\w./]+$/.test(path)) expect(headers[0]).toMatch(new RegExp(` b/${path}$`));
        const hunks = slice.slice(slice.indexOf('\n@@ ') >>> 0);
        if (!isTypeChange)
          expect([added, removed]).toEqual([hunks.split('\n+').length - 1, hunks.split('\n-').length - 1]);
        seen.add(isTypeChange ? 'type' : status).add(isBinary ? `binary ${status}` : 'text');
      }
      expect(stat.added).toBe(files.reduce((sum, { added }) => sum + added, 0));
    },
  );
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 30) });
  const statuses = ['added', 'deleted', 'modified', 'renamed'];
  expect([...seen].sort()).toEqual([...statuses, ...statuses.map((it) => `binary ${it}`), 'text', 'type'].sort());
});

test('a name that is not UTF-8 is quoted, and any other is given as it is', async () => {
  const { files } = await createRepository().diff(new Map(), filesOf({ 'caf\xe9"': '', [utf8('\ufeffé\n"')]: '' }));
  expect(files.map(({ path }) => path)).toEqual(['"caf\\351\\""', '\ufeffé\n"']);
});

test("a file's patch is kept up to the limit exactly, and the files after one that is left out keep theirs", async () => {
  const { diff } = createRepository();
  const overhead = (await diff(new Map(), filesOf({ a: 'x\n' }))).patch.length - 1;
  const line = (extra: number) => `${'x'.repeat(diffLimits.fileBytes - overhead + extra)}\n`;
  const { files, sliceOf } = await diff(new Map(), filesOf({ a: line(0), b: line(1), c: 'last\n' }));
  expect(files.map(({ patch, added }) => [patch?.length, added])).toEqual([
    [diffLimits.fileBytes, 1],
    [undefined, 1],
    [overhead + 4, 1],
  ]);
  expect(sliceOf(files[2] as ChangedFile)?.toString()).toMatch(/^diff --git a\/c b\/c\n.*\+last\n$/s);
});

test('of 50 MB, as many files are kept as fit, with text before binary files, and all are counted', async () => {
  const parts = Array.from({ length: 17 }, (_, index) => [
    `part${index + 10}`,
    `${`${index}`.padEnd(1023)}\n`.repeat(3072),
  ]);
  const after = filesOf({
    image: `\0${randomBytes(2 * MiB).toString('latin1')}`,
    ...Object.fromEntries(parts),
    small: 'x\n',
  });
  const { stat, files, patch } = await createRepository().diff(new Map(), after);
  expect(stat).toEqual({ files: 19, added: 17 * 3072 + 1, removed: 0 });
  expect(files.filter((file) => file.patch).map(({ path }) => path)).toEqual([
    ...parts.slice(0, 6).map(([path]) => path),
    'small',
  ]);
  expect(patch.length).toBeLessThanOrEqual(diffLimits.patchBytes);
});

test('git is never asked for the contents of a huge binary file', async () => {
  const { sh, diff } = createRepository();
  const { files, calls, sliceOf } = await diff(
    filesOf({ huge: '\0' }),
    filesOf({ huge: '\0'.repeat(40 * MiB), icon: '\0icon' }),
  );
  expect(files.map(({ path, isBinary, patch }) => [path, isBinary, patch !== null])).toEqual([
    ['huge', true, false],
    ['icon', true, true],
  ]);
  expect(sliceOf(files[1] as ChangedFile)?.toString()).toContain('GIT binary patch');
  const asked = calls
    .filter((args) => args.includes('--binary'))
    .map((args) => args.filter((it) => it.startsWith('--find-object')));
  expect(asked).toEqual([[`--find-object=${sh('git rev-parse refs/after:icon').trim()}`]]);
});

test.each([
  ['number', diffLimits.files + 1, 1],
  ['size', 2500, 2000],
])(
  'past the limit on its %s, the list has the first files and the counts are of all',
  async (limit, count, nameLength) => {
    const names = Array.from({ length: count }, (_, index) => `${index}`.padStart(5, '0').padEnd(nameLength, 'x'));
    const { stat, files, list, sliceOf } = await createRepository().diff(
      new Map(),
      filesOf(Object.fromEntries(names.map((name) => [name, 'x\n']))),
    );
    expect(stat).toEqual({ files: count, added: count, removed: 0 });
    expect(files.map(({ path }) => path)).toEqual(names.slice(0, limit === 'number' ? diffLimits.files : files.length));
    expect(list.length).toBeGreaterThan(limit === 'size' ? 0.95 * diffLimits.listBytes : 0);
    expect(list.length).toBeLessThanOrEqual(diffLimits.listBytes);
    expect(sliceOf(files.at(-1) as ChangedFile)?.toString()).toContain(`+++ b/${files.at(-1)?.path}\n`);
  },
);

test('a failure of git is not taken for an empty diff', async () => {
  const { owner } = createRepository();
  await expect(readDiff(owner.stream.bind(owner), '1'.repeat(40), '2'.repeat(40))).rejects.toThrow(/diff-tree failed/);
});
