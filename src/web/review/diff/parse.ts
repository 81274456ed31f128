// Turns one file's patch into numbered lines.
import { parsePatch, type StructuredPatchHunk } from 'diff';
import { decode, hasBidiControls, hasInvalidBytes } from './characters.ts';

export type Side = 'old' | 'new';

export interface Line {
  type: 'context' | 'added' | 'removed';
  /** Its number on each side that has it. */
  old: number | null;
  new: number | null;
  text: string;
  lacksNewline: boolean;
  /** The line that replaced it, or that it replaced. */
  partner: Line | null;
  /** It and its neighbours, which are coloured together, since a comment or a string can span lines. */
  block: Line[];
}

export interface Hunk {
  type: 'hunk';
  /** Git's `@@` line. */
  heading: string;
  lines: Line[];
}

export interface FileDiff {
  hunks: Hunk[];
  /** How many lines are past `MAX_LINES`. */
  linesLeftOut: number;
  /** Every line ends with CRLF. The CRs are then left out of the lines, and otherwise they are shown. */
  isCrlf: boolean;
  hasInvalidBytes: boolean;
  hasBidiControls: boolean;
}

/** Browsers cannot scroll through an element much higher than a few files of this length. */
export const MAX_LINES = 200_000;

const BLOCK = { lines: 300, characters: 15_000 };
const TYPES: Record<string, Line['type']> = { '+': 'added', '-': 'removed' };

/** Pairs each run of removed lines with the added lines after it, in order. */
function pairLines(lines: Line[]): void {
  let [removed, next]: [Line[], number] = [[], 0];
  lines.forEach((line, index) => {
    if (line.type !== 'added' && lines[index - 1]?.type !== 'removed') [removed, next] = [[], 0];
    if (line.type === 'context') removed = [];
    if (line.type === 'removed') removed.push(line);
    const partner = line.type === 'added' && removed[next++];
    if (partner) [line.partner, partner.partner] = [partner, line];
  });
}

function numberLines({ oldStart, newStart }: StructuredPatchHunk, texts: string[]): Line[] {
  const lines: Line[] = [];
  const next = { old: oldStart, new: newStart };
  let [block, characters]: [Line[], number] = [[], 0];
  for (const text of texts) {
    const previous = lines.at(-1);
    if (text.startsWith('\\')) {
      if (previous) previous.lacksNewline = true;
      continue;
    }
    if (block.length >= BLOCK.lines || characters >= BLOCK.characters) [block, characters] = [[], 0];
    const type = TYPES[text.charAt(0)] ?? 'context';
    const line: Line = {
      type,
      old: type === 'added' ? null : next.old++,
      new: type === 'removed' ? null : next.new++,
      text: text.slice(1),
      lacksNewline: false,
      partner: null,
      block,
    };
    lines.push(line);
    block.push(line);
    characters += text.length;
  }
  pairLines(lines);
  return lines;
}

export function parseFileDiff(bytes: Uint8Array): FileDiff {
  const patch = decode(bytes);
  // The parser drops the name of the function that git puts after the numbers.
  const headings = [...patch.matchAll(/\n(@@ [^\n]*)/g)].map(([, heading = '']) => heading.trimEnd());
  let room = MAX_LINES;
  const hunks = parsePatch(patch)
    .flatMap((section) => section.hunks)
    .flatMap((hunk, index): Hunk[] => {
      const texts = hunk.lines.slice(0, Math.max(0, room));
      room -= hunk.lines.length;
      return texts.length > 0
        ? [{ type: 'hunk', heading: headings[index] ?? '', lines: numberLines(hunk, texts) }]
        : [];
    });
  const ended = hunks.flatMap(({ lines }) => lines).filter(({ lacksNewline }) => !lacksNewline);
  const isCrlf = ended.length > 0 && ended.every(({ text }) => text.endsWith('\r'));
  if (isCrlf) for (const line of ended) line.text = line.text.slice(0, -1);
  return {
    hunks,
    linesLeftOut: Math.max(0, -room),
    isCrlf,
    hasInvalidBytes: hasInvalidBytes(patch),
    hasBidiControls: hasBidiControls(patch),
  };
}
