// The hosts that a sandboxed agent may connect to: `example.com`, `*.example.com` or `localhost:11434`.
import { WilcoError } from './errors.ts';

export interface Connection {
  /** In lower case, and an IPv6 address in brackets. */
  host: string;
  port: number;
}

const WEB_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443 };
const HOST_AND_PORT = /^(\*\.)?([^\s/:@*?#\\[\]]+|\[[\da-f:.]+\])(?::(\d{1,5}))?\/?$/i;
const VALID_HOST = /^([\w-]+(\.[\w-]+)*|\[[\da-f:]+\])$/;

export const isLoopbackHost = (host: string): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host);

/** One spelling for each host, so that `0x7f.1` and `LOCALHOST.` are known for what they are. */
export function canonicalHost(text: string): string | undefined {
  const url = `http://${/^[^[].*:|^:/.test(text) ? `[${text}]` : text}`;
  const host = URL.canParse(url) ? new URL(url).hostname.replace(/\.$/, '') : '';
  return VALID_HOST.test(host) ? host : undefined;
}

/** Undefined unless the text is a web address. */
export function connectionOfUrl(text: string): Connection | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const [host, usualPort] = url ? [canonicalHost(url.hostname), WEB_PORTS[url.protocol]] : [];
  return host && usualPort ? { host, port: Number(url?.port) || usualPort } : undefined;
}

/** Leaves out a web port, except on this machine, where each port is another program. */
export const formatConnection = ({ host, port }: Connection): string =>
  Object.values(WEB_PORTS).includes(port) && !isLoopbackHost(host) ? host : `${host}:${port}`;

/** Takes a host as people type it, or a web address. */
export function parseHostPattern(given: string): string {
  const text = given.trim();
  const fromUrl = /^https?:\/\//i.test(text) ? connectionOfUrl(text) : undefined;
  if (fromUrl) return formatConnection(fromUrl);
  const [, wildcard = '', name = '', port] = HOST_AND_PORT.exec(text) ?? [];
  const host = canonicalHost(name);
  const isPortValid = port === undefined || (Number(port) > 0 && Number(port) < 65_536);
  if (!host || !isPortValid || (wildcard && !/\.[a-z]/.test(host))) {
    const fix = 'Write one as example.com, *.example.com or localhost:5432.';
    throw new WilcoError('user_error', `${JSON.stringify(text)} is not a host. ${fix}`);
  }
  if (isLoopbackHost(host) && port === undefined)
    throw new WilcoError('user_error', `A server on the host's machine needs its port too, as in ${host}:5432.`);
  return `${wildcard}${host}${port === undefined ? '' : `:${Number(port)}`}`;
}

export function splitHostPattern(pattern: string): { host: string; port: number | undefined } {
  const [, host = '', port] = /^(.*?)(?::(\d+))?$/s.exec(pattern) ?? [];
  return { host, port: port === undefined ? undefined : Number(port) };
}

/** Whether a pattern covers a connection as `formatConnection` writes it. A pattern with no port covers every port. */
export function coversConnection(pattern: string, connection: string): boolean {
  const [allowed, wanted] = [splitHostPattern(pattern), splitHostPattern(connection)];
  const ports = wanted.port === undefined ? Object.values(WEB_PORTS) : [wanted.port];
  const isSameHost = allowed.host.startsWith('*.')
    ? wanted.host.endsWith(allowed.host.slice(1))
    : wanted.host === allowed.host;
  return isSameHost && (allowed.port === undefined || ports.includes(allowed.port));
}
