// What the web app parses in order to show it.
import assert from 'node:assert/strict';
import { limits } from '../../../src/protocol/limits.ts';
import { type MarkdownNode, parse } from '../../../src/web/markdown/parse.ts';
import { escapeHidden, findHidden, toTerminalText } from '../../../src/web/review/diff/characters.ts';
import { parseFileDiff } from '../../../src/web/review/diff/parse.ts';
import { findChangedWords, segmentsOf } from '../../../src/web/review/diff/segments.ts';
import { type Target, words } from '../target.ts';

function checkNodes(nodes: MarkdownNode[], depth: number): void {
  assert(depth < 100);
  for (const { token, children } of nodes) {
    if (token.type === 'link_open') assert.match(String(token.attrGet('href')), /^(https?:\/\/|mailto:)/i);
    checkNodes(children, depth + 1);
  }
}

/** Git writes the patch, so only the lines in it are anyone's choice. */
function patchOf(text: string): string {
  const [removed, added] = [text.slice(0, text.length / 2).split('\n'), text.slice(text.length / 2).split('\n')];
  const lines = [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)];
  return `--- a/f\n+++ b/f\n@@ -1,${removed.length} +1,${added.length} @@\n${lines.join('\n')}\n`;
}

export const webTargets: Target[] = [
  {
    name: 'markdown',
    limit: limits.contentBytes,
    samples: [
      '# a\n> **b** _c_ [d](https://e.example) [f](javascript:g)\n- `h`\n\n|i|j|\n|-|-|\n|k|l|\n\n[m]: http://n',
    ],
    pieces: [
      ...words('* ** _ ~~ ` ``` [ ] ]( ( ) ![ < > # | |- \\ & a . @ http:// http://a.b mailto: javascript:'),
      '- ',
    ],
    check: (text) => checkNodes(parse(text), 0),
  },
  {
    name: 'diff',
    limit: limits.contentBytes,
    samples: ['const a = 1;\r\n-- b\r\nconst a = 2;\r\n++ c'],
    pieces: [...words('a . -- ++ @@ \\ \u202e \u200d \ufe0f \x1b[ 👩'), '\r', '-- a', '++ a'],
    check(text) {
      const lines = parseFileDiff(new TextEncoder().encode(patchOf(text))).hunks.flatMap((hunk) => hunk.lines);
      if (text.length < 100_000) assert.equal(lines.length, text.split('\n').length + 1);
      for (const line of lines.slice(0, 5)) {
        const segments = segmentsOf(line.text, [], findChangedWords(line));
        assert.equal(segments.map((segment) => segment.text).join(''), line.text);
      }
      assert.doesNotMatch(escapeHidden(text), /\u202e/);
      findHidden(toTerminalText(text));
    },
  },
];
