// Links that let a key in: `<url>/invite/<code>`, `<url>/pair/<code>`, `<url>/reset/<code>` and
// `<url>/sign-in/<code>#<secret>`.

import { WilcoError } from './errors.ts';
import { DAY } from './time.ts';

export const linkTypes = ['invite', 'signIn', 'pair', 'reset'] as const;
export type LinkType = (typeof linkTypes)[number];

const linkPaths: Record<LinkType, string> = { invite: 'invite', signIn: 'sign-in', pair: 'pair', reset: 'reset' };

export interface Link {
  type: LinkType;
  /** The relay's address. */
  url: string;
  code: string;
  /** Decrypts the key in a sign-in link. It is in the URL's fragment, which browsers never send. */
  secret: string;
}

export const formatLink = (url: string, type: LinkType, code: string): string => `${url}/${linkPaths[type]}/${code}`;

/** What to do about a link that no longer works. */
export const NEW_LINK_ADVICE: Record<LinkType, string> = {
  invite: 'Ask whoever invited you for a new one, from Settings or `wilco invite`.',
  signIn: 'Make a new one where you are signed in, in Settings or with `wilco open`.',
  pair: 'Make a new one in Settings, or with `wilco invite --host`.',
  reset: 'Ask an admin for a new one, from Settings or `wilco members reset HANDLE`.',
};

/** A browser's address bar percent-encodes the quotes, brackets and spaces that were pasted with a link. */
const percentDecode = (text: string): string =>
  text.replace(/(%[0-9a-f]{2})+/gi, (run) =>
    new TextDecoder().decode(Uint8Array.from(run.split('%').slice(1), (hex) => Number.parseInt(hex, 16))),
  );

/** Mail and terminals wrap a long link, and some editors put invisible characters in it. */
const withoutSpaces = (text: string): string => text.replace(/[\s\p{Cf}]/gu, '');

const trimPunctuation = (text: string): string => /^.*[\p{L}\d]/u.exec(text)?.[0] ?? '';

/** Accepts a link as people paste it: in quotes or brackets, wrapped over lines, or at the end of a sentence. */
export function parseLink(text: string): Link {
  const [, url, path, rest = ''] =
    /(https?:\/\/[^#?]{1,2000})\/(invite|sign-in|pair|reset)\/(.+)/i.exec(withoutSpaces(text)) ?? [];
  const [beforeHash = '', secret = ''] = withoutSpaces(percentDecode(rest)).toLowerCase().split(/#(.*)/);
  const code = trimPunctuation(beforeHash.replace(/\?.*/, ''));
  const type = linkTypes.find((candidate) => linkPaths[candidate] === path?.toLowerCase());
  if (!url || !code || !type) {
    const fix = 'Copy all of it: it begins with http, and has /invite/, /sign-in/, /pair/ or /reset/ in it.';
    throw new WilcoError('user_error', `That is not a Wilco link. ${fix}`);
  }
  return { type, url, code, secret: trimPunctuation(secret) };
}

/** Normalizes a relay's address to http(s), with no trailing slash. The input may also be ws(s). */
export function httpUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text.trim().replace(/^ws/i, 'http')) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new WilcoError('user_error', `"${text}" is not a relay's address. Write it like http://localhost:7447.`);
  }
  return url.origin + url.pathname.replace(/\/$/, '');
}

export const socketUrl = (url: string): string => httpUrl(url).replace(/^http/, 'ws');

export const isLoopback = (name: string): boolean => /^(localhost|.+\.localhost|127(\.\d+){3}|\[?::1\]?)$/.test(name);

export const HOW_TO_LISTEN = 'run `wilco down`, then `wilco up --listen 0.0.0.0 --url http://THIS-MACHINE:PORT`.';

export const LOOPBACK_WARNING = `The relay can be reached from this machine only, so the link works nowhere else. To change that, ${HOW_TO_LISTEN}`;

export const EXPIRED_LINK_KEPT_MS = 30 * DAY;
