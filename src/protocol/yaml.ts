import { type Document, type LineCounter, parseDocument } from 'yaml';

/** Reads YAML as people save it. Every value stays a string, so that `no` and `1.10` mean what they say. */
export function parseYaml(text: string, lineCounter?: LineCounter): Document {
  // The parser would treat a lone CR as part of a comment, and a pasted no-break space as part of a word.
  const clean = text
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n')
    .replaceAll('\u00a0', ' ');
  return parseDocument(clean, { schema: 'failsafe', lineCounter });
}
