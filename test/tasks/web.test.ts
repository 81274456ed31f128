// The pure parts of the review page, on diffs that git makes.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import type { ChangedFile } from '../../src/protocol/diffs.ts';
import { parseMentions } from '../../src/protocol/mentions.ts';
import type { Comment } from '../../src/web/review/comments/comment.ts';
import { composeFollowUp } from '../../src/web/review/comments/follow-up.ts';
import { placeComments, quoteOf } from '../../src/web/review/comments/places.ts';
import {
  decode,
  escapeHidden,
  escapePath,
  hasInvalidBytes,
  toTerminalText,
} from '../../src/web/review/diff/characters.ts';
import { filterFiles, listFiles, partsOf, sliceFor } from '../../src/web/review/diff/layout.ts';
import { notesFor } from '../../src/web/review/diff/notes.ts';
import { type FileDiff, type Line, MAX_LINES, parseFileDiff } from '../../src/web/review/diff/parse.ts';
import { rowsOf } from '../../src/web/review/diff/rows.ts';
import { findChangedWords, segmentsOf } from '../../src/web/review/diff/segments.ts';
import { languageOf, tokensOf } from '../../src/web/review/diff/syntax.ts';

/** `before` and `after` are shell lines that make and change one file. */
function diffOf(before: string, after: string) {
  const cwd = mkdtempSync(join(tmpdir(), 'wilco-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const script = `git init -q; ${before}; git add .; old=$(git write-tree); ${after}; git add .; git diff-tree -r -p $old $(git write-tree)`;
  const env = { PATH: process.env.PATH, HOME: cwd };
  return parseFileDiff(execFileSync('sh', ['-ec', script], { cwd, env, maxBuffer: 1e8 }));
}

const edit = (before: string, after: string) => diffOf(`printf -- '${before}' > f`, `printf -- '${after}' > f`);
const linesOf = ({ hunks }: FileDiff) => hunks.flatMap(({ lines }) => lines);
const show = (line: Line) =>
  `${line.old ?? '-'} ${line.new ?? '-'} ${escapeHidden(line.text)}${line.lacksNewline ? '!' : ''}`;

const file = (more: Partial<ChangedFile> = {}): ChangedFile => ({
  ...{ path: 'a.txt', oldPath: null, status: 'modified', added: 1, removed: 0, isBinary: false },
  ...{ oldMode: '100644', mode: '100644', patch: { offset: 0, length: 100 }, ...more },
});

const comment = (more: Partial<Comment> = {}): Comment => ({
  ...{ id: '1', path: 'a.txt', revision: { commit: 'a'.repeat(40), number: 1 }, scope: 'task', side: 'new' },
  ...{ line: 2, quote: ['b'], text: 'Why?', ...more },
});

test.each([
  ['a missing newline', 'a\\nb', 'a\\nb\\n', ['1 1 a', '2 - b!', '- 2 b']],
  ['CRLF throughout', 'a\\r\\nb\\r\\n', 'a\\r\\nc\\r\\n', ['1 1 a', '2 - b', '- 2 c']],
  ['a change of line ending', 'a\\n', 'a\\r\\n', ['1 - a', '- 1 a<CR>']],
  ['bytes that are not UTF-8', 'caf\\351 é\\n', 'caf\\350 é\\n', ['1 - caf<0xE9> é', '- 1 caf<0xE8> é']],
  ['a new BOM', 'a\\n', '\\357\\273\\277a\\n', ['1 - a', '- 1 <BOM>a']],
  ['lines that look like headers', '-- a\\n', '++ b\\n@@ -1 +1 @@\\n', ['1 - -- a', '- 1 ++ b', '- 2 @@ -1 +1 @@']],
])('the lines of %s', (_, before, after, lines) => {
  expect(linesOf(edit(before, after)).map(show)).toEqual(lines);
});

test('an odd name, and a file that becomes a link, are parsed', () => {
  const name = `"$(printf 'a\\t"b\\n\\351')"`;
  const diff = diffOf(`echo text > ${name}`, `ln -sf target ${name}`);
  expect(linesOf(diff).map(show)).toEqual(['1 - text', '- 1 target!']);
});

test('a hunk keeps the name of its function, and a very long file says what is left out', () => {
  expect(diffOf('(echo main; seq 9) > f', 'echo 10 >> f').hunks[0].heading).toBe('@@ -8,3 +8,4 @@ main');
  const long = diffOf(':', `seq ${MAX_LINES + 5} > f`);
  expect(linesOf(long)).toHaveLength(MAX_LINES);
  expect(notesFor(file(), long)).toEqual([{ text: expect.stringContaining('last 5 lines'), isWarning: true }]);
});

test('decoding agrees with a strict decoder, and loses no byte', () => {
  const piece = fc.oneof(fc.uint8Array({ maxLength: 3 }), fc.string({ unit: 'binary', maxLength: 2 }));
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const bytes = Buffer.concat(pieces.map((it) => Buffer.from(it)));
      const text = decode(bytes);
      const encoded = [...text].map((it) => Buffer.from(hasInvalidBytes(it) ? [it.charCodeAt(0) & 0xff] : it));
      expect(Buffer.concat(encoded)).toEqual(bytes);
      expect(hasInvalidBytes(text)).toBe(!Buffer.from(bytes.toString()).equals(bytes));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('hidden characters are named, except within an emoji', () => {
  expect(escapeHidden('a\u202eb\u200b\u00a0\u3164\u{e0041}\u200d\t é')).toBe(
    'a<U+202E>b<U+200B><U+00A0><U+3164><U+E0041><U+200D>\t é',
  );
  expect(escapeHidden('👩‍💻 ❤️ ❤️\ufe0f')).toBe('👩‍💻 ❤️ ❤️<U+FE0F>');
  expect(escapePath('a\tb\nc')).toBe('a<TAB>b<LF>c');
  expect(toTerminalText('\x1b[31mred\x1b[0m\r\n\x07')).toBe('red\n<U+0007>');
});

test.each<[Partial<ChangedFile>, string]>([
  [{ oldPath: 'b\n', added: 0 }, 'Renamed from b<LF>, with the same content'],
  [{ mode: '100755' }, 'Changed from regular file (100644) to executable file (100755)'],
  [{ oldMode: null, mode: '120000' }, 'Symbolic link'],
  [{ oldMode: '160000', mode: '160000' }, 'Submodule'],
  [{ isBinary: true, added: 0 }, 'Binary file'],
  [{ status: 'added', added: 0 }, 'Empty file'],
  [{ patch: null }, 'too large to store'],
])('the note on %j', (more, text) => {
  expect(notesFor(file(more), undefined).map((note) => note.text)).toEqual([expect.stringContaining(text)]);
});

test('the split view puts a line beside the one that replaced it', () => {
  const rows = rowsOf(edit('a\\nb\\nsame\\nc\\n', 'x\\nsame\\ny\\nz\\n'), true).filter((row) => row.type === 'pair');
  expect(rows.map((row) => `${row.old?.text ?? ''}|${row.new?.text ?? ''}`)).toEqual([
    'a|x',
    'b|',
    'same|same',
    'c|y',
    '|z',
  ]);
});

test('changed words are marked within the colours, unless the whole line is new', () => {
  const lines = linesOf(edit('/* one\\ntwo */ let a = "x y";\\nfoo\\n', '/* one\\ntwo */ let a = "x z";\\nbar\\n'));
  const [changed, rewritten] = lines.filter(({ type }) => type === 'added');
  const segments = segmentsOf(changed.text, tokensOf(changed, languageOf('src/a.TS')), findChangedWords(changed));
  expect(segments.map(({ text }) => text).join('')).toBe(changed.text);
  expect(segments[0]).toMatchObject({ text: 'two */', className: 'hljs-comment' });
  expect(segments.filter(({ isChanged }) => isChanged)).toMatchObject([{ text: 'z', className: 'hljs-string' }]);
  expect(findChangedWords(rewritten)).toEqual([]);
});

test('only neighbours are fetched together, and the parts of a file have each row once', () => {
  const big = file({ path: 'big.lock', added: 80_000, patch: { offset: 0, length: 1e6 } });
  const files = listFiles([file(), file(), file({ added: 0, isBinary: true }), file({ added: 100 }), big, file()]);
  expect(files.map(({ batch }) => batch.map(({ index }) => index))).toEqual([[0, 1], [0, 1], [], [3], [4], [5]]);
  expect(files.filter(({ startsCollapsed }) => startsCollapsed)).toEqual(filterFiles(files, 'LOCK big'));
  const rows = Array.from({ length: 133 }, (_, index) => index);
  expect(partsOf(files[3], true).flatMap((part) => sliceFor(rows, part))).toEqual(rows);
});

test('a comment follows its line to another revision, and never guesses between equal lines', () => {
  const placeIn = (after: string) =>
    placeComments([comment()], edit('', after), { task: '', revision: 'b'.repeat(40), scope: 'task' })[0].lines.map(
      show,
    );
  expect(placeIn('new\\na\\nb\\n')).toEqual(['- 3 b']);
  expect(placeIn('b\\nb\\n')).toEqual(['- 2 b']);
  expect(placeIn('b\\na\\nb\\n')).toEqual([]);
  expect(placeIn('a\\nchanged\\n')).toEqual([]);
});

test('a follow-up names each file, side and line', () => {
  const old = comment({ side: 'old', scope: 'turn', line: 1, quote: ['x', '```'], text: 'Keep it.' });
  expect(composeFollowUp('builder', ' Close. ', [comment(), comment({ text: ' ' }), old]).split('\n\n')).toEqual([
    '@builder Please address these 2 review comments.',
    'Close.',
    'In `a.txt`, lines 1–2 (old side of revision 1, aaaaaaaaaaaa, numbered as before its turn):',
    '> ````\n> x\n> ```\n> ````',
    'Keep it.',
    'In `a.txt`, line 2 (new side of revision 1, aaaaaaaaaaaa):',
    '> ```\n> b\n> ```',
    'Why?',
  ]);
});

test('no path or quoted line mentions anyone, whatever the comments leave open', () => {
  const from = (...pieces: string[]) => fc.array(fc.constantFrom(...pieces)).map((it) => it.join(''));
  const code = from('`', '```', '~~~', ' ', '\r', '\n', '\u2028', '\\', '> ', '@bo');
  const prose = from('`', '```', '~~~', '\n', ' ', 'why');
  const comments = fc.array(fc.record({ path: code, line: code, text: prose }), { maxLength: 4 });
  fc.assert(
    fc.property(prose, comments, (summary, list) => {
      const made = list.map(({ path, line, text }) =>
        comment({ path, text, quote: [quoteOf({ text: line } as Line)] }),
      );
      expect(parseMentions(composeFollowUp('builder', summary, made)).words).toEqual(['builder']);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
