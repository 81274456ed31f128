// A person vouches only for what they can see, and a quoted reply can carry along what they cannot.

const INVISIBLE = /(?![\t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}]/gu;
const CODE_OR_HIDDEN = new RegExp(
  [
    // In code, such as a suggested change to a page, the reader does see a comment.
    '^ {0,3}(?<fence>`{3,}(?=[^`\\n]*$)|~{3,})',
    '(?<![`\\\\])(?<ticks>`+)(?!`).+?(?<!`)\\k<ticks>(?!`)',
    '(?<comment><!--)(?:(?<=^[ >]*(?<beginsLine><!--))|)',
    // A link definition that leads nowhere is Markdown's own way to write a comment.
    String.raw`^[ >]*\[[^\]\n]+\]: *(?:#|<>) .*$`,
  ].join('|'),
  'gm',
);
const CLOSING_FENCE = /\n {0,3}([`~]{3,}) *$/gm;

function findEndOfFence(text: string, fence: string, from: number): number | undefined {
  for (const { 0: line, 1: closing = '', index } of text.slice(from).matchAll(CLOSING_FENCE))
    if (closing.startsWith(fence)) return from + index + line.length;
  return undefined;
}

/** It remembers what is never closed, since searching again from each opening would take quadratic time. */
function withoutHidden(text: string): string {
  const pattern = new RegExp(CODE_OR_HIDDEN);
  const lastCommentEnd = text.lastIndexOf('-->');
  const unclosedFences: string[] = [];
  let [visible, from] = ['', 0];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const { fence, ticks, comment, beginsLine } = match.groups ?? {};
    if (fence && !unclosedFences.some((it) => fence.startsWith(it))) {
      const end = findEndOfFence(text, fence, pattern.lastIndex);
      if (end === undefined) unclosedFences.push(fence);
      else pattern.lastIndex = end;
    }
    if (fence || ticks) continue;
    if (comment && lastCommentEnd >= pattern.lastIndex) pattern.lastIndex = text.indexOf('-->', pattern.lastIndex) + 3;
    // A comment that begins a line and is never closed hides all the rest.
    else if (beginsLine) pattern.lastIndex = text.length;
    else if (comment) continue;
    visible += text.slice(from, match.index);
    from = pattern.lastIndex;
  }
  return visible + text.slice(from);
}

export const withoutInvisible = (text: string): string =>
  text.replace(/\r\n?|[\p{Zl}\p{Zp}]/gu, '\n').replace(INVISIBLE, '');

export const toOneLine = (text: string): string => withoutInvisible(text).replace(/\s+/g, ' ').trim();

export const visibleText = (markdown: string): string => withoutHidden(withoutInvisible(markdown)).trim();
