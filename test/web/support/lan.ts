// A relay on plain HTTP under a name that is not localhost, as on a LAN, where browsers withhold several APIs.
import { createSignInLink } from '../../../src/client/sign-in.ts';
import { sqlite } from '../../support/engines.ts';
import { relayOn } from '../../support/relay.ts';

export const ON_A_LAN = ['--host-resolver-rules=MAP wilco.test 127.0.0.1', '--no-proxy-server'];

export async function relayOnLan() {
  const relay = await relayOn(sqlite, { url: 'http://wilco.test' });
  const origin = relay.url.replace('127.0.0.1', 'wilco.test');
  const withPort = (link: string) => link.replace('http://wilco.test', origin);
  const linkFor = async ({ wilco, key }) => withPort(await createSignInLink(wilco, key));
  return { relay, origin, withPort, linkFor };
}
