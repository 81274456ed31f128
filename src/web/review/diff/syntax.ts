// Syntax colours, worked out for a block of lines when the first of them is shown.
import { type HighlightNode, lowlight } from '../../markdown/highlighted.tsx';
import type { Line } from './parse.ts';
import { LONG_LINE, type Token } from './segments.ts';

const LANGUAGES_BY_ENDING = new Map(Object.entries({ vue: 'xml', svelte: 'xml', htm: 'xml', jsonl: 'json' }));

export function languageOf(path: string): string | undefined {
  const ending = path.split(/[./]/).at(-1)?.toLowerCase() ?? '';
  const name = LANGUAGES_BY_ENDING.get(ending) ?? ending;
  return lowlight.registered(name) ? name : undefined;
}

/** The tokens of each line of a text. */
function highlight(language: string, code: string): Token[][] {
  const lines: Token[][] = [[]];
  let start = 0;
  function visit(node: HighlightNode, className?: string): void {
    if (node.type === 'element')
      for (const child of node.children) visit(child, [node.properties.className].flat().join(' '));
    if (node.type !== 'text') return;
    node.value.split('\n').forEach((piece, index) => {
      if (index > 0) lines.push([]);
      if (index > 0) start = 0;
      if (className && piece) lines.at(-1)?.push({ start, end: start + piece.length, className });
      start += piece.length;
    });
  }
  for (const node of lowlight.highlight(language, code).children) visit(node);
  return lines;
}

const cache = new WeakMap<Line, Token[]>();

export function tokensOf(line: Line, language: string | undefined): Token[] {
  if (language && !cache.has(line)) {
    const side = line.type === 'removed' ? 'old' : 'new';
    const lines = line.block.filter((it) => it[side] !== null);
    const tokens = highlight(language, lines.map(({ text }) => (text.length > LONG_LINE ? '' : text)).join('\n'));
    lines.forEach((it, index) => {
      if (side === 'new' || it.type === 'removed') cache.set(it, tokens[index] ?? []);
    });
  }
  return cache.get(line) ?? [];
}
