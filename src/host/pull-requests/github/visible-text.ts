// A person vouches only for what they can see, and a quoted reply can carry along what they cannot.

const INVISIBLE = /(?![\t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}]/gu;
const CODE_OR_HIDDEN = new RegExp(
  [
    // In code, such as a suggested change to a page, the reader does see a comment.
    '(?<code>^ {0,3}(?<fence>`{3,}(?!.*`)|~{3,}).*\\n[^]*?^ {0,3}\\k<fence>[`~]* *$',
    '(?<![`\\\\])(?<ticks>`+)(?!`).+?(?<!`)\\k<ticks>(?!`))',
    '<!--[^]*?-->',
    // A comment that begins a line and is never closed hides all the rest.
    '(?<=^[ >]*)<!--[^]*',
    // A link definition that leads nowhere is Markdown's own way to write a comment.
    String.raw`^[ >]*\[[^\]\n]+\]: *(?:#|<>) .*$`,
  ].join('|'),
  'gm',
);

export const withoutInvisible = (text: string): string =>
  text.replace(/\r\n?|[\p{Zl}\p{Zp}]/gu, '\n').replace(INVISIBLE, '');

export const toOneLine = (text: string): string => withoutInvisible(text).replace(/\s+/g, ' ').trim();

export const visibleText = (markdown: string): string =>
  withoutInvisible(markdown).replace(CODE_OR_HIDDEN, '$<code>').trim();
