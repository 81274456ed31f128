import { expect, test } from 'vitest';
import { stripControlCodes } from '../../src/cli/output.ts';
import { patchLines } from '../../src/cli/text/diff.ts';

test('a terminal shows the letters of a name, and spells out whatever could disguise it', () => {
  const header = String.raw`+++ "b/caf\303\251 \351 \342\200\256 \\303\\251"`;
  const content = String.raw`+"caf\303\251"`;
  expect(patchLines(`${header}\n@@ -0,0 +1 @@\n${content}\n`).map(stripControlCodes)).toEqual([
    '+++ "b/café \\351 \\u{202e} \\\\303\\\\251"',
    '@@ -0,0 +1 @@',
    content,
  ]);
});
