import type { Push } from '../protocol/notifiers.ts';
import { formatPushText, jsonRequest } from './format.ts';
import type { PushRequest } from './post.ts';

const SUPPRESS_EMBEDS = 4;
const MAX_CONTENT_LENGTH = 2000;

const escapeMarkup = (text: string): string => text.replace(/[\\*_~|[\]<]/g, '\\$&');

export function discord(push: Push): PushRequest {
  const fullText = formatPushText(push, escapeMarkup);
  const content =
    fullText.length <= MAX_CONTENT_LENGTH ? fullText : formatPushText({ ...push, text: null }, escapeMarkup);
  return jsonRequest({ content, allowed_mentions: { parse: [] }, flags: SUPPRESS_EMBEDS });
}
