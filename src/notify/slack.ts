import type { Push } from '../protocol/notifiers.ts';
import { formatPushText, jsonRequest } from './format.ts';
import type { PushRequest } from './post.ts';

/** Every mention and masked link in Slack is between angle brackets. */
const escapeMarkup = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export const slack = (push: Push): PushRequest =>
  jsonRequest({
    text: formatPushText(push, escapeMarkup),
    link_names: false,
    unfurl_links: false,
    unfurl_media: false,
  });
