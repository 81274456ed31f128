import { hostname, networkInterfaces } from 'node:os';
import { httpUrl, isLoopback } from '../../protocol/links.ts';

const isWildcard = (address: string): boolean => address === '0.0.0.0' || address === '::';
const bracketIpv6 = (address: string): string => (address.includes(':') ? `[${address}]` : address);
const parseUrl = (url: string): URL | undefined => (URL.canParse(url) ? new URL(url) : undefined);

/** Makes equal addresses compare equal: drops the scheme, and treats all loopback names as one. */
function normalizeUrl(url: URL): string {
  const host = isLoopback(url.hostname) ? 'localhost' : url.hostname;
  return `${host}:${url.port}${url.pathname.replace(/\/$/, '')}${url.search}`;
}

/** The addresses at which this relay can be reached. A workspace is identified by its key, so any of them will do. */
export class Addresses {
  /** The public address, which goes in links. */
  readonly url: string;
  /** The address for clients on this machine. */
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
    this.localUrl = httpUrl(`http://${isWildcard(listen) ? '127.0.0.1' : bracketIpv6(listen)}:${port}`);
    this.url = httpUrl(url ?? (isWildcard(listen) ? `http://${hostname()}:${port}` : this.localUrl));
  }

  get isLoopbackOnly(): boolean {
    return isLoopback(new URL(this.url).hostname);
  }

  /**
   * Why to refuse a request's Host or Origin, or null. Another site's page may be using a browser to reach the relay.
   */
  refuseHostOrOrigin(host: string | undefined, origin: string | undefined): string | null {
    if (!this.#isOurs(parseUrl(`http://${host}`)))
      return `unknown host ${host}; to serve it, run \`wilco up --url http://${host}\``;
    if (origin === undefined || this.#origins.includes(origin) || this.#isOurs(parseUrl(origin))) return null;
    return `pages from ${origin} may not use this relay; to allow them, add that origin to the origins setting`;
  }

  /** Whether a URL that a client signed names this request. The Host must have passed `refuseHostOrOrigin`. */
  matchesSignedUrl(signed: string | undefined, { host, path }: { host: string; path: string }): boolean {
    const url = signed === undefined ? undefined : parseUrl(signed);
    return (
      url !== undefined &&
      [`http://${host}`, this.url].some((base) => normalizeUrl(new URL(base + path)) === normalizeUrl(url))
    );
  }

  #isOurs(url: URL | undefined): boolean {
    if (!url) return false;
    if (isLoopback(url.hostname) || [this.url, this.localUrl].some((own) => new URL(own).hostname === url.hostname))
      return true;
    if (!isWildcard(this.#listen)) return false;
    const addresses = Object.values(networkInterfaces()).flatMap((all = []) =>
      all.map(({ address }) => bracketIpv6(address)),
    );
    return [hostname().toLowerCase(), ...addresses].includes(url.hostname);
  }
}
