// What the senders share.
import type { Push } from '../protocol/notifiers.ts';
import type { Letter } from './post.ts';

export const json = (value: object, headers = {}): Letter => ({
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(value),
});

/** A zero-width space after each @, since look-alikes of Slack and Discord ignore the fields that turn pings off. */
const muted = (text: string): string => text.replaceAll('@', '@\u200b');

/** A push for a chat service. `literal` keeps a text from being read as that service's markup. */
export function chatText({ line, text, link }: Push, literal: (text: string) => string): string {
  const quoted = text === null ? [] : [`> ${literal(muted(text.replace(/\s+/g, ' ')))}`];
  return [literal(muted(line)), ...quoted, link].join('\n');
}
