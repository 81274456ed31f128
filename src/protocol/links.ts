// Links that let a key in: `<url>/invite/<code>`, `<url>/pair/<code>` and `<url>/sign-in/<code>#<secret>`.
import { WilcoError } from './errors.ts';

const linkPaths = { invite: 'invite', signIn: 'sign-in', pair: 'pair' } as const;
export type LinkType = keyof typeof linkPaths;

export interface Link {
  type: LinkType;
  /** The relay's address. */
  url: string;
  code: string;
  /** Decrypts the key in a sign-in link. It is in the URL's fragment, which browsers never send. */
  secret: string;
}

export const formatLink = (url: string, type: LinkType, code: string): string => `${url}/${linkPaths[type]}/${code}`;

export function parseLink(text: string): Link {
  const [, url, path, code, secret = ''] = /^(https?:\/\/.+)\/([a-z-]+)\/(\w+)\/?(?:#(\w*))?$/.exec(text.trim()) ?? [];
  const type = (Object.keys(linkPaths) as LinkType[]).find((candidate) => linkPaths[candidate] === path);
  if (!url || !code || !type) {
    throw new WilcoError('user_error', 'That is not a Wilco link. Ask for a new link from `wilco invite`.');
  }
  return { type, url, code, secret };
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

export const LOOPBACK_WARNING =
  'The relay can be reached from this machine only, so the link works nowhere else. To change that, run ' +
  '`wilco down`, then `wilco up --listen 0.0.0.0 --url http://THIS-MACHINE:PORT`.';
