import { openSignInLink } from '../client/sign-in.ts';
import { Transport } from '../client/transport.ts';
import { Wilco } from '../client/wilco.ts';
import type { Home } from '../home/home.ts';
import { pairHost } from '../host/link/pair.ts';
import { WilcoError } from '../protocol/errors.ts';
import type { Key } from '../protocol/keys.ts';
import type { Link } from '../protocol/links.ts';
import * as templates from '../protocol/templates.ts';
import { chooseIdentity } from './first-run.ts';
import { defaultHandle } from './names.ts';
import { checkpoint } from './undo.ts';

interface Newcomer {
  name?: string;
  key?: Key;
}

interface Joined {
  name: string;
  pubkey: string;
}

const ELSEWHERE = 'To use this link, set WILCO_HOME to another folder.';

async function acceptInvite(home: Home, { url, code }: Link, newcomer: Newcomer): Promise<Joined> {
  const key = chooseIdentity(home, newcomer.key);
  const name = newcomer.name ?? defaultHandle();
  const wilco = new Wilco(new Transport({ url, key }));
  const undo = checkpoint(home);
  // The key is on disk before the link is used up for it.
  home.saveKey('identity', key);
  const claimed = await wilco.call('links.claim', { code, name }).catch((error: unknown) => {
    undo();
    throw error;
  });
  home.saveWorkspace({ pubkey: claimed.workspace, url });
  const { me } = await wilco.call('me', {});
  await wilco.publish(templates.profile(me.name));
  return { name: me.name, pubkey: me.pubkey };
}

async function signIn(home: Home, link: Link, newcomer: Newcomer): Promise<Joined> {
  if (newcomer.key) throw new WilcoError('user_error', 'A sign-in link brings its own key. Leave --key-file out.');
  if (home.findKey('identity')) throw new WilcoError('conflict', `${home.dir} already has an identity. ${ELSEWHERE}`);
  const { key, workspace } = await openSignInLink(link);
  home.saveKey('identity', key);
  home.saveWorkspace({ pubkey: workspace, url: link.url });
  const { me } = await new Wilco(new Transport({ url: link.url, key })).call('me', {});
  return { name: me.name, pubkey: me.pubkey };
}

/** Makes a home part of the workspace that a link leads to. What can be refused is, before the link is used. */
export function joinWorkspace(home: Home, link: Link, newcomer: Newcomer): Promise<Joined> {
  const current = home.findWorkspace();
  if (current) throw new WilcoError('conflict', `${home.dir} already belongs to ${current.url}. ${ELSEWHERE}`);
  if (link.type === 'pair') {
    throw new WilcoError('user_error', 'That link pairs a host. Use it with `wilco host --pair LINK`.');
  }
  return (link.type === 'invite' ? acceptInvite : signIn)(home, link, newcomer);
}

/** Makes a home that has no key the host of whoever made the link. Their key does not come with it. */
export async function joinAsHost(home: Home, link: string, name?: string): Promise<void> {
  const current = home.findWorkspace();
  if (current && (home.findKey('host') || home.findKey('identity'))) {
    const fix = `\`wilco host\` runs its host. ${ELSEWHERE}`;
    throw new WilcoError('conflict', `${home.dir} already belongs to ${current.url}. ${fix}`);
  }
  const undo = checkpoint(home);
  await pairHost(home, link, name).catch((error: unknown) => {
    undo();
    throw error;
  });
}
