import { hostname } from 'node:os';
import { Transport } from '../../client/transport.ts';
import { Wilco } from '../../client/wilco.ts';
import type { Home } from '../../home/home.ts';
import { readPairing, savePairing } from '../../home/pairing.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { toHandle } from '../../protocol/handles.ts';
import { Key } from '../../protocol/keys.ts';
import { parseLink } from '../../protocol/links.ts';

/** Whether this home's host is paired in the home's current workspace. */
export function isPaired(home: Home): boolean {
  const pairing = home.findKey('host') && readPairing(home);
  return pairing !== undefined && pairing.workspace === home.findWorkspace()?.pubkey;
}

/** Pairs this home as a host for whoever created the link. `newKey` replaces the host's key, once it is paired. */
export async function pairHost(
  home: Home,
  link: string,
  name = toHandle(hostname(), 'host'),
  newKey?: Key,
): Promise<void> {
  const { type, code, url: linkUrl } = parseLink(link);
  // Checked first, because a link can be claimed only once.
  if (type !== 'pair')
    throw new WilcoError(
      'user_error',
      'That link is for a person to log in, not for a host. Use it with `wilco login`.',
    );
  const key = newKey ?? home.findKey('host') ?? Key.generate();
  if (!newKey) home.saveKey('host', key);

  // A link has the relay's public address, which may not be the one that works from here.
  const known = home.findWorkspace();
  const url = known?.url ?? linkUrl;
  const claimed = await new Wilco(new Transport({ url, key })).call('links.claim', { code, name, type });
  if (claimed.type !== 'pair') throw new WilcoError('user_error', 'That link does not pair a host.');
  if (!known) home.saveWorkspace({ pubkey: claimed.workspace, url });
  savePairing(home, { workspace: claimed.workspace, owner: claimed.owner });
  if (newKey) home.saveKey('host', newKey);
}
