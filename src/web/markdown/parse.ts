import MarkdownIt, { type Token } from 'markdown-it';

export interface Node {
  token: Token;
  children: Node[];
}

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
parser.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);
// Or every README.md and setup.py would be a link.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

/** The parser gives a flat list, in which tokens open and close. */
function nest(tokens: Token[]): Node[] {
  const top: Node[] = [];
  const open: Node[][] = [];
  for (const token of tokens) {
    if (token.nesting < 0) {
      open.pop();
      continue;
    }
    const node = { token, children: nest(token.children ?? []) };
    (open.at(-1) ?? top).push(node);
    // Emphasis can nest without end, and what renders it cannot.
    if (token.nesting > 0) open.push(open.length < 32 ? node.children : (open.at(-1) ?? top));
  }
  return top;
}

export const parse = (text: string): Node[] => nest(parser.parse(text, {}));
