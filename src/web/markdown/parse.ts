import MarkdownIt, { type Token } from 'markdown-it';

export interface MarkdownNode {
  token: Token;
  children: MarkdownNode[];
}

const MAX_DEPTH = 32;
const MAX_SCHEMES_IN_WORD = 10;

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
parser.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);
// Otherwise README.md and setup.py would become links.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

/** Builds a tree from the parser's flat list of opening and closing tokens. */
function nest(tokens: Token[]): MarkdownNode[] {
  const top: MarkdownNode[] = [];
  const open: MarkdownNode[][] = [];
  for (const token of tokens) {
    if (token.nesting < 0) {
      open.pop();
      continue;
    }
    // `validateLink` is not asked about an empty address.
    if (token.type === 'link_open' && !token.attrGet('href')) token.type = 'empty_link_open';
    const node = { token, children: nest(token.children ?? []) };
    (open.at(-1) ?? top).push(node);
    // Limit the depth: emphasis can nest without end, and rendering it would overflow the stack.
    if (token.nesting > 0) open.push(open.length < MAX_DEPTH ? node.children : (open.at(-1) ?? top));
  }
  return top;
}

/** The search for links reads the rest of a word from each scheme in it, which takes quadratic time. */
const hasCrowdedLinks = (text: string): boolean =>
  text.split(/\s/).some((word) => word.split(/\/\/|mailto:/i).length > MAX_SCHEMES_IN_WORD + 1);

export function parse(text: string): MarkdownNode[] {
  parser.set({ linkify: !hasCrowdedLinks(text) });
  return nest(parser.parse(text, {}));
}
