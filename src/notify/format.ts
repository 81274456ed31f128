// Formatting that the kinds of notifier share.
import type { Push } from '../protocol/notifiers.ts';
import type { PushRequest } from './post.ts';

export const jsonRequest = (value: object, headers = {}): PushRequest => ({
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(value),
});

/**
 * Adds a zero-width space after each @, because clones of Slack and Discord ignore the fields that turn mentions off.
 */
const defuseMentions = (text: string): string => text.replaceAll('@', '@\u200b');

/** Formats a push for Slack or Discord. `escapeMarkup` stops text from being read as that service's markup. */
export function formatPushText({ line, text, link }: Push, escapeMarkup: (text: string) => string): string {
  const quoted = text === null ? [] : [`> ${escapeMarkup(defuseMentions(text.replace(/\s+/g, ' ')))}`];
  return [escapeMarkup(defuseMentions(line)), ...quoted, link].join('\n');
}
