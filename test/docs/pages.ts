// The pages of the manual, and the code in them.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { ROOT } from '../support/programs.ts';

export interface Block {
  heading: string;
  language: string;
  text: string;
}

export interface Command {
  heading: string;
  /** The name before the `$` of its prompt, if it has one. */
  machine: string;
  line: string;
}

const markdown = new MarkdownIt();
const SHELLS = ['sh', 'bash', 'shell', 'console'];

function commandsIn({ heading, language, text }: Block): Command[] {
  if (!SHELLS.includes(language)) return [];
  const lines = text.replaceAll('\\\n', '').split('\n');
  return lines.flatMap((shown) => {
    const [, machine, line] = /^(?:(\w*)\$ )?(.*?)(?: +# .*)?$/.exec(shown);
    const isOutput = language === 'console' && machine === undefined;
    return isOutput || /^(#|$)/.test(line) ? [] : { heading, machine: machine ?? '', line };
  });
}

export function readPage(path: string) {
  const text = readFileSync(join(ROOT, path), 'utf8');
  const tokens = markdown.parse(text, {});
  const [headings, blocks]: [string[], Block[]] = [[], []];
  for (const [at, { type, info, content }] of tokens.entries()) {
    if (type === 'heading_open') headings.push(tokens[at + 1].content);
    if (type === 'fence') blocks.push({ heading: headings.at(-1), language: info, text: content });
  }
  const inline = tokens.flatMap(({ children }) => children ?? []);
  return {
    path,
    text,
    headings,
    blocks,
    commands: blocks.flatMap(commandsIn),
    spans: inline.filter(({ type }) => type === 'code_inline').map(({ content }) => content),
    links: inline.flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? []),
  };
}

export type Page = ReturnType<typeof readPage>;

const topics = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));
export const pages = ['README.md', 'CONTRIBUTING.md', ...topics.map((name) => `docs/${name}`)].map(readPage);

/** The commands under one heading of a page, as a script. */
export const scriptUnder = (path: string, title: string) =>
  readPage(path)
    .commands.flatMap(({ heading, line }) => (heading === title ? line : []))
    .join('\n');
