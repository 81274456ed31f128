import type { Push } from '../protocol/notifiers.ts';
import type { Letter } from './post.ts';
import { chatText, json } from './words.ts';

const SUPPRESS_EMBEDS = 4;
const MAX_CONTENT_LENGTH = 2000;

const escapeMarkup = (text: string): string => text.replace(/[\\*_~|[\]<]/g, '\\$&');

export function discord(push: Push): Letter {
  const fullText = chatText(push, escapeMarkup);
  const content = fullText.length <= MAX_CONTENT_LENGTH ? fullText : chatText({ ...push, text: null }, escapeMarkup);
  return json({ content, allowed_mentions: { parse: [] }, flags: SUPPRESS_EMBEDS });
}
