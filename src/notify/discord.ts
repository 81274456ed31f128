import type { Push } from '../protocol/notifiers.ts';
import type { Letter } from './post.ts';
import { chatText, json } from './words.ts';

const SUPPRESS_EMBEDS = 4;
const LONGEST = 2000;

const literal = (text: string): string => text.replace(/[\\*_~|[\]<]/g, '\\$&');

export function discord(push: Push): Letter {
  const whole = chatText(push, literal);
  const content = whole.length <= LONGEST ? whole : chatText({ ...push, text: null }, literal);
  return json({ content, allowed_mentions: { parse: [] }, flags: SUPPRESS_EMBEDS });
}
