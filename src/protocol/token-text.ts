// What the CLI and the web app say about tokens.
import { HOW_TO_LISTEN } from './links.ts';
import { formatSpan } from './time.ts';

export const describeExpiry = (expiresAt: number, now: number): string =>
  expiresAt > now ? `expires in ${formatSpan(expiresAt - now)}` : 'has expired';

export const TOKEN_LOOPBACK_WARNING = `That address works only on this machine. For a script on another, ${HOW_TO_LISTEN}`;
