import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { saveAttachment } from '../../src/home/transfer.ts';
import { fileTags, readFiles } from '../../src/protocol/files.ts';
import { scratchDir } from '../support/scope.ts';

const long = `${'quarterly-report-'.repeat(8)}.pdf`;

test.each([
  ['.env.example', '.env.example'],
  ['-notes.md', '-notes.md'],
  [long, long],
  ['.bashrc', '_bashrc'],
  ['.env.local', '_env.local'],
  ['.mcp.json', '_mcp.json'],
  ['-rf', '_rf'],
  ['--checkpoint-action=exec=sh x.md', '_checkpoint-action=exec=sh x.md'],
])('%s keeps its name in a message, and is saved as %s', async (name, saved) => {
  const file = { url: 'x', sha256: 'a'.repeat(64), size: 1, type: 'text/plain', name };
  expect(readFiles({ tags: fileTags([file]) })).toEqual([file]);
  expect(basename(await saveAttachment(scratchDir(), file, new Blob(['x'])))).toBe(saved);
});
