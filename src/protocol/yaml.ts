import { CST, Document, Lexer, LineCounter, Parser, parseDocument, YAMLParseError } from 'yaml';
import { limits } from './limits.ts';

const BLANK_TOKENS = new Set<string | null>(['space', 'newline', 'comment']);

/**
 * Finds where a text becomes too deep or too long to be built into a document. Building recurses, and Node aborts if
 * its stack runs out inside a regular expression. This reads one token at a time instead.
 */
export function findYamlExcess(text: string, maxTokens: number): YAMLParseError | undefined {
  const parser = new Parser();
  const excess = (message: string): YAMLParseError =>
    new YAMLParseError([parser.offset, parser.offset], 'RESOURCE_EXHAUSTION', message);
  let tokens = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if (!BLANK_TOKENS.has(CST.tokenType(lexeme)) && ++tokens > maxTokens)
      return excess(`the file can have at most ${maxTokens} YAML tokens (keys, values and punctuation)`);
    // The parser is a generator, and advances only when it is read.
    Array.from(parser.next(lexeme));
    if (parser.stack.filter(CST.isCollection).length > limits.yamlDepth)
      return excess(`the file can be at most ${limits.yamlDepth} levels deep`);
  }
  return undefined;
}

/**
 * Reads YAML as people save it. Every value stays a string, so that `no` and `1.10` mean what they say. An error's
 * message has no position: look up its `pos` in `lines`.
 */
export function parseYaml(text: string, lines = new LineCounter()): Document {
  // The parser would treat a lone CR as part of a comment, and a pasted no-break space as part of a word.
  const clean = text
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n')
    .replaceAll('\u00a0', ' ');
  const excess = findYamlExcess(clean, limits.yamlTokens);
  // Pretty errors each copy their line, which is quadratic in a long line of mistakes.
  if (!excess) return parseDocument(clean, { schema: 'failsafe', lineCounter: lines, prettyErrors: false });
  lines.addNewLine(0);
  for (const { index } of clean.matchAll(/\n/g)) lines.addNewLine(index + 1);
  const refused = new Document();
  refused.errors.push(excess);
  return refused;
}
