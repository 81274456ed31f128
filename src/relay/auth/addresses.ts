import { hostname, networkInterfaces } from 'node:os';
import { httpUrl, isLoopback } from '../../protocol/links.ts';

const isWildcard = (address: string): boolean => address === '0.0.0.0' || address === '::';
const bracketed = (address: string): string => (address.includes(':') ? `[${address}]` : address);
const parse = (url: string): URL | undefined => (URL.canParse(url) ? new URL(url) : undefined);

/** One spelling for all of an address's: the scheme is left out, and every loopback name is the same. */
function spelled(url: URL): string {
  const host = isLoopback(url.hostname) ? 'localhost' : url.hostname;
  return `${host}:${url.port}${url.pathname.replace(/\/$/, '')}${url.search}`;
}

/** The names by which this relay may be reached. A workspace is its key, so all of them lead to the same one. */
export class Addresses {
  /** For links. */
  readonly url: string;
  /** How this machine reaches it. */
  readonly localUrl: string;
  readonly #listen: string;
  readonly #origins: string[];

  constructor({
    listen,
    port,
    url,
    origins = [],
  }: { listen: string; port: number; url: string | null; origins?: string[] }) {
    this.#listen = listen;
    this.#origins = origins;
    this.localUrl = httpUrl(`http://${isWildcard(listen) ? '127.0.0.1' : bracketed(listen)}:${port}`);
    this.url = httpUrl(url ?? (isWildcard(listen) ? `http://${hostname()}:${port}` : this.localUrl));
  }

  get isLoopbackOnly(): boolean {
    return isLoopback(new URL(this.url).hostname);
  }

  /** Why a request's Host or Origin is not ours: a page elsewhere may be using a browser to reach us. */
  refuse(host: string | undefined, origin: string | undefined): string | null {
    if (!this.#isOurs(parse(`http://${host}`)))
      return `unknown host ${host}; to serve it, run \`wilco up --url http://${host}\``;
    if (origin === undefined || this.#origins.includes(origin) || this.#isOurs(parse(origin))) return null;
    return `pages from ${origin} may not use this relay; to allow them, add that origin to the origins setting`;
  }

  /** Whether a URL that a client signed names this request, whose Host has passed `refuse`. */
  isSigned(signed: string | undefined, { host, path }: { host: string; path: string }): boolean {
    const url = parse(signed ?? '');
    return (
      url !== undefined && [`http://${host}`, this.url].some((base) => spelled(new URL(base + path)) === spelled(url))
    );
  }

  #isOurs(url: URL | undefined): boolean {
    if (!url) return false;
    if (isLoopback(url.hostname) || [this.url, this.localUrl].some((own) => new URL(own).hostname === url.hostname))
      return true;
    if (!isWildcard(this.#listen)) return false;
    const addresses = Object.values(networkInterfaces()).flatMap((all = []) =>
      all.map(({ address }) => bracketed(address)),
    );
    return [hostname().toLowerCase(), ...addresses].includes(url.hostname);
  }
}
