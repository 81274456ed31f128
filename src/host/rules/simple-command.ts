// Reads a shell line that is one command with fixed words. Any other line can only be judged as a whole.
import { parse, type Word, type WordPart } from 'unbash';
import { MAX_PATTERN_LENGTH } from '../../protocol/rules.ts';

/** The parser knows only Bash, and a runtime may use another shell. No shell gives these characters a meaning. */
const PLAIN_TEXT = /^(?![=~])[\p{L}\p{M}\p{N}_@%+=:,./~-]+$/u;
const HIDDEN_CHARACTER = /(?![\t\n])[\p{Cc}\p{Cf}]/u;
/** Checked before parsing, since the parser is slow on substitutions that are nested and never closed. */
const WITHOUT_SUBSTITUTION = /^(?:[^'"$`(\\]|'[^']*'|"(?:[^"$`\\]|\\[^$`])*")*$/;

function isFixedPart(part: WordPart): boolean {
  if (part.type === 'Literal') return PLAIN_TEXT.test(part.text);
  if (part.type === 'SingleQuoted') return true;
  return part.type === 'DoubleQuoted' && !/[$`]/.test(part.text);
}

const isFixed = ({ parts, text }: Word): boolean => parts?.every(isFixedPart) ?? PLAIN_TEXT.test(text);

/**
 * The words of a line, without their quotes. Undefined if the line has anything else: a substitution, a pattern, a
 * redirection, an assignment, a comment, a second command or a mistake.
 */
export function wordsOf(line: string): string[] | undefined {
  if (line.length > MAX_PATTERN_LENGTH || HIDDEN_CHARACTER.test(line) || !WITHOUT_SUBSTITUTION.test(line))
    return undefined;
  const { commands, errors } = parse(line);
  const command = commands[0]?.command;
  if (errors?.length || command?.type !== 'Command' || !command.name || command.prefix.length > 0) return undefined;

  const words: string[] = [];
  let end = 0;
  // Only blanks may surround the words, so nothing that the parser skipped can go unnoticed.
  for (const word of [command.name, ...command.suffix]) {
    if (word.type !== 'Word' || !isFixed(word) || !/^[ \t]*$/.test(line.slice(end, word.pos))) return undefined;
    words.push(word.value);
    end = word.end;
  }
  return /^[ \t\n]*$/.test(line.slice(end)) ? words : undefined;
}
