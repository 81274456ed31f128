import { bytesToHex } from '@noble/hashes/utils.js';
import { bech32 } from '@scure/base';

export interface Mentions {
  /** The `@words`, in lower case, in order of first appearance. The caller checks which of them are handles. */
  words: string[];
  /** The keys named by `nostr:npub…`. */
  pubkeys: string[];
}

const FENCE = /^\s*(?:(?:[-*+]|\d{1,9}[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})/;
const QUOTE = /^\s*>/;
const LIST_ITEM = /^\s*(?:[-*+]|\d{1,9}[.)])\s/;
const LINK = /\bhttps?:\/\/[^\s<>()]+/gi;
// An @ after a letter (an email address) or a backslash is not a mention. Nor is a package name: @types/node.
// A dot or a typographic hyphen with a letter after it is part of the word: @sam.ortiz does not mention sam.
const AT_WORD =
  /(?<![\p{Script=Latin}\d\\@])@([\p{Script=Latin}\d](?:[\p{Script=Latin}\d_-]|[.\u2010\u2011](?=[\p{Script=Latin}\d])){0,255})(\/\w)?/gu;
const NEXT_WORD = /^[ \u00a0'’+–]([\p{Script=Latin}\d]+)/u;
const MAX_WORD_LENGTH = 64;
const NPUB = /\bnostr:(npub1[02-9ac-hj-np-z]{58})\b/g;

/** The paragraphs that are neither fenced code nor block quotes. */
function paragraphs(text: string): string[] {
  const found: string[][] = [[]];
  let fence: string | undefined;
  for (const line of text.split(/\r\n?|\n/)) {
    const marker = FENCE.exec(line)?.[1];
    if (fence) {
      if (marker?.startsWith(fence) && marker === line.trim()) fence = undefined;
    } else if (marker || QUOTE.test(line) || line.trim() === '') {
      fence = marker;
      found.push([]);
    } else if (LIST_ITEM.test(line)) {
      found.push([line]);
    } else {
      found.at(-1)?.push(line);
    }
  }
  return found.map((lines) => lines.join('\n'));
}

/** A code span runs from a row of backticks to the next row of the same length. An unmatched row is plain text. */
function withoutCodeSpans(paragraph: string): string {
  const rows = [...paragraph.matchAll(/`+/g)].map((row) => ({ start: row.index, length: row[0].length }));
  const lastOfLength = new Map(rows.map((row) => [row.length, row]));
  let outsideCode = '';
  let from = 0;
  let open: number | undefined;
  for (const row of rows) {
    if (open === row.length) {
      open = undefined;
      from = row.start + row.length;
    } else if (open === undefined && lastOfLength.get(row.length) !== row) {
      open = row.length;
      outsideCode += `${paragraph.slice(from, row.start)} `;
    }
  }
  return outsideCode + paragraph.slice(from);
}

/** Trailing dashes and underscores are punctuation or emphasis: `_@scout_`. */
const normalizeWord = (word: string): string =>
  word
    .slice(0, MAX_WORD_LENGTH)
    .replace(/[-_]+$/, '')
    .toLowerCase();

function decodeNpub(npub: string): string[] {
  const words = bech32.decodeUnsafe(npub)?.words;
  const bytes = words && bech32.fromWordsUnsafe(words);
  return bytes ? [bytesToHex(bytes)] : [];
}

/** The `@words` of a text that has no code, quote or link, and where each begins. */
export const findAtWords = (prose: string): Array<{ word: string; index: number }> =>
  [...prose.matchAll(AT_WORD)].flatMap(({ 1: word = '', 2: path, index }) =>
    path ? [] : [{ word: normalizeWord(word), index }],
  );

const proseOf = (text: string): string => paragraphs(text).map(withoutCodeSpans).join('\n').replace(LINK, ' ');

/** Finds who a text mentions outside code and quotes, in time linear in its length. */
export function parseMentions(text: string): Mentions {
  if (!text.includes('@') && !text.includes('nostr:')) return { words: [], pubkeys: [] };
  const prose = proseOf(text);
  const words = findAtWords(prose).map(({ word }) => word);
  const pubkeys = [...prose.matchAll(NPUB)].flatMap(([, npub = '']) => decodeNpub(npub));
  return { words: [...new Set(words)], pubkeys: [...new Set(pubkeys)] };
}

/** Each `@word` with the word after it, as in `@Sam Ortiz`, where the two together may be someone else's name. */
export function findAtWordPairs(text: string): Array<{ word: string; next: string }> {
  const prose = text.includes('@') ? proseOf(text) : '';
  return findAtWords(prose).flatMap(({ word, index }) => {
    const end = index + 1 + word.length;
    const next = NEXT_WORD.exec(prose.slice(end, end + MAX_WORD_LENGTH))?.[1];
    return next ? [{ word, next }] : [];
  });
}
