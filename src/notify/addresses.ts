// Which addresses a notifier may reach. Anyone can add one, and the relay often sits inside a private network.
import ipaddr from 'ipaddr.js';
import { WilcoError } from '../protocol/errors.ts';

/** `special` is what no receiver lives at, such as the link-local address where a cloud hands out its credentials. */
export type Reach = 'public' | 'private' | 'special';

const PRIVATE_RANGES = ['private', 'loopback', 'uniqueLocal', 'carrierGradeNat'];
const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

export function reachOf(address: string): Reach {
  const parsed = ipaddr.process(address);
  if (PRIVATE_RANGES.includes(parsed.range())) return 'private';
  return parsed.range() === 'unicast' && (parsed.kind() === 'ipv4' || parsed.match(GLOBAL_IPV6)) ? 'public' : 'special';
}

/** Why a notifier at this URL must not connect to this address, or null if it may. */
export function refuseAddress({ origin }: URL, address: string, allowPrivate: boolean): WilcoError | null {
  const reach = reachOf(address);
  if (reach === 'public' || (reach === 'private' && allowPrivate)) return null;
  const why =
    reach === 'special'
      ? 'a link-local or reserved address, which no notifier may use.'
      : `a private or loopback address. The workspace's owner can allow it: with --allow-private for a notifier of their own, or for everyone by \`wilco notify allow ${origin}\`.`;
  return new WilcoError('user_error', `The receiver at ${origin} has ${why}`);
}

/** The same, as far as the URL alone shows it. A name is judged when it is looked up, at each connection. */
export function refuseUrl(url: URL, allowPrivate: boolean): WilcoError | null {
  const address = url.hostname.replace(/^\[|\]$/g, '');
  return ipaddr.isValid(address) ? refuseAddress(url, address, allowPrivate) : null;
}
