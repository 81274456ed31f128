import { hostname } from 'node:os';
import { z } from 'zod';
import { Transport } from '../../client/transport.ts';
import { Wilco } from '../../client/wilco.ts';
import { readJson, writeJson } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { hex64 } from '../../protocol/event.ts';
import { toHandle } from '../../protocol/handles.ts';
import { Key } from '../../protocol/keys.ts';
import { parseLink } from '../../protocol/links.ts';

const pairingSchema = z.object({ workspace: hex64, owner: hex64 });

const pairingPath = (home: Home): string => home.path('pairing.json');

/** The owner of this home's host, if it is paired in the home's current workspace. */
export function pairedOwner(home: Home): string | undefined {
  const pairing = home.findKey('host') && readJson(pairingPath(home), pairingSchema);
  return pairing?.workspace === home.findWorkspace()?.pubkey ? pairing?.owner : undefined;
}

export const isPaired = (home: Home): boolean => pairedOwner(home) !== undefined;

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
  writeJson(pairingPath(home), { workspace: claimed.workspace, owner: claimed.owner });
  if (newKey) home.saveKey('host', newKey);
}
