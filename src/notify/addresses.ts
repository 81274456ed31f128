// Which addresses a notifier may reach. Anyone can add a notifier, and the relay often runs inside a private network.
import ipaddr from 'ipaddr.js';
import { WilcoError } from '../protocol/errors.ts';

/**
 * `special` addresses never belong to a receiver. One example is the link-local address of a cloud's credentials
 * service.
 */
export type AddressClass = 'public' | 'private' | 'special';

const PRIVATE_RANGES = ['private', 'loopback', 'uniqueLocal', 'carrierGradeNat'];
const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

export function classifyAddress(address: string): AddressClass {
  const parsed = ipaddr.process(address);
  if (PRIVATE_RANGES.includes(parsed.range())) return 'private';
  return parsed.range() === 'unicast' && (parsed.kind() === 'ipv4' || parsed.match(GLOBAL_IPV6)) ? 'public' : 'special';
}

/** Why a notifier at this URL must not connect to this address, or null if it may. */
export function findAddressError({ origin }: URL, address: string, allowPrivate: boolean): WilcoError | null {
  const addressClass = classifyAddress(address);
  if (addressClass === 'public' || (addressClass === 'private' && allowPrivate)) return null;
  const reason =
    addressClass === 'special'
      ? 'a link-local or reserved address, which no notifier may use.'
      : `a private or loopback address. The workspace's owner can allow it for their own notifier with --allow-private, or for everyone with \`wilco notify allow ${origin}\`.`;
  return new WilcoError('user_error', `The receiver at ${origin} has ${reason}`);
}

/** The same check, for a URL whose host is an IP address. A host name is checked at each connection, once resolved. */
export function findUrlError(url: URL, allowPrivate: boolean): WilcoError | null {
  const address = url.hostname.replace(/^\[|\]$/g, '');
  return ipaddr.isValid(address) ? findAddressError(url, address, allowPrivate) : null;
}
