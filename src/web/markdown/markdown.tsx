// Renders Markdown as React elements. A message is never turned into HTML, so it cannot inject any.
import './markdown.css';
import { type CSSProperties, createElement, Fragment, memo, type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { Button } from '../ui/button.tsx';
import { CodeBlock } from './code-block.tsx';
import { highlightMentions } from './mention.tsx';
import { type MarkdownNode, parse } from './parse.ts';

/** A longer text is truncated until the user asks for more, because an answer can be megabytes long. */
const INITIAL_CHARS = 8000;

const PLAIN_TAGS = new Set(['p', 'em', 'strong', 's', 'ul', 'li', 'thead', 'tbody', 'tr']);

/** Spreads the children, so that they need no keys. */
const element = (type: string | typeof Fragment, props: object | null, children: ReactNode[]): ReactNode =>
  createElement(type, props, ...children);

function Anchor({ href, children }: { href: string; children: ReactNode }): ReactNode {
  const path = href.startsWith(`${location.origin}/`) ? href.slice(location.origin.length) : '';
  if (/^\/[mc]\//.test(path)) return <Link href={path}>{children}</Link>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/** `isProse`: whether an @word here would be a mention. */
function render({ token, children }: MarkdownNode, isProse: boolean): ReactNode {
  const inner = (prose = isProse): ReactNode[] => children.map((child) => render(child, prose));
  const attribute = (name: string): string => String(token.attrGet(name) ?? '');
  switch (token.type) {
    case 'text':
      return isProse ? element(Fragment, null, highlightMentions(token.content)) : token.content;
    case 'code_inline':
      return <code>{token.content}</code>;
    case 'fence':
    case 'code_block':
      return <CodeBlock code={token.content.replace(/\n$/, '')} language={token.info.trim().split(/\s/)[0]} />;
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    case 'link_open':
      return <Anchor href={attribute('href')}>{element(Fragment, null, inner(false))}</Anchor>;
    // Show an image as a link. Fetching it would reveal to its site who reads the message, and when.
    case 'image':
      return <Anchor href={attribute('src')}>{token.content || attribute('src')} (image)</Anchor>;
    case 'blockquote_open':
      return element('blockquote', null, inner(false));
    // Not a real heading, because screen readers navigate by the page's own headings.
    case 'heading_open':
      return element('p', { className: 'heading' }, inner());
    case 'ordered_list_open':
      return element('ol', { start: attribute('start') || undefined }, inner());
    case 'table_open':
      return element('table', { tabIndex: 0 }, inner());
    case 'th_open':
    case 'td_open':
      return element(token.tag, { style: { textAlign: attribute('style').split(':')[1] } as CSSProperties }, inner());
    default:
      return element(PLAIN_TAGS.has(token.tag) && !token.hidden ? token.tag : Fragment, null, inner());
  }
}

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const [shown, setShown] = useState(INITIAL_CHARS);
  const blocks = parse(text.slice(0, shown)).map((node) => render(node, true));
  return (
    <>
      {element('div', { className: 'markdown', dir: 'auto' }, blocks)}
      {text.length > shown && (
        <Button small onClick={() => setShown(8 * shown)}>
          Show more ({(text.length - shown).toLocaleString()} characters left)
        </Button>
      )}
    </>
  );
});
