import { Transport } from '../client/transport.ts';
import { Wilco } from '../client/wilco.ts';
import { type Home, howToGetBackIn, type Workspace } from '../home/home.ts';
import { findIntactKey } from '../home/identity.ts';
import { pairHost } from '../host/link/pair.ts';
import { WilcoError } from '../protocol/errors.ts';
import type { Key } from '../protocol/keys.ts';
import type { Link } from '../protocol/links.ts';
import * as templates from '../protocol/templates.ts';
import { findRelay } from './account/find-relay.ts';
import { fetchKeyState, fetchVerifiedAccount, saveIdentity } from './account/home-key.ts';
import { type LoggedIn, logInWithSignInLink } from './account/regain.ts';
import { chooseIdentity } from './first-run.ts';
import { defaultHandle } from './names.ts';
import { prepareUndo } from './undo.ts';

interface JoinOptions {
  name?: string;
  key?: Key;
}

const USE_ANOTHER_HOME = 'To use this link, set WILCO_HOME to another folder.';

async function publishProfile(wilco: Wilco): Promise<LoggedIn> {
  const { me } = await wilco.call('me', {});
  await wilco.publish(templates.profile(me.name));
  return { name: me.name, pubkey: me.pubkey };
}

async function acceptInvite(home: Home, { url, code }: Link, options: JoinOptions): Promise<LoggedIn> {
  const key = chooseIdentity(home, options.key);
  const name = options.name ?? defaultHandle();
  const wilco = new Wilco(new Transport({ url, key }));
  const undo = prepareUndo(home);
  // Save the key first, so that the link is never used up for a key that is then lost.
  home.saveKey('identity', key);
  const claimed = await wilco.call('links.claim', { code, name, type: 'invite' }).catch((error: unknown) => {
    undo();
    throw error;
  });
  const account = { name: claimed.type === 'invite' ? claimed.name : name, pubkeys: [key.pubkey] };
  home.saveWorkspace({ pubkey: claimed.workspace, url, account });
  return publishProfile(wilco);
}

/** Only a removed person can use an invite in a home that has a workspace. Without a name, they get their old handle. */
async function rejoin(home: Home, current: Workspace, link: Link, options: JoinOptions): Promise<LoggedIn> {
  const relay = await findRelay(home, link.url);
  const key = findIntactKey(home);
  const { type } = await fetchKeyState(relay.url, key);
  if (!key || type !== 'removed' || options.key) {
    const wayBack = type === 'missing' || type === 'replaced' ? ` ${howToGetBackIn(current)}` : '';
    throw new WilcoError('conflict', `${home.dir} already belongs to ${current.url}. ${USE_ANOTHER_HOME}${wayBack}`);
  }
  const wilco = new Wilco(new Transport({ url: relay.url, key }));
  await wilco.call('links.claim', { code: link.code, name: options.name, type: 'invite' });
  saveIdentity(home, key, await fetchVerifiedAccount(relay, key), relay.url);
  return publishProfile(wilco);
}

/** Joins this home to the link's workspace. Checks come first, so that they fail before the link is used up. */
export async function joinWorkspace(home: Home, link: Link, options: JoinOptions): Promise<LoggedIn> {
  if (link.type === 'pair')
    throw new WilcoError('user_error', 'That link pairs a host. Use it with `wilco hosts pair LINK`.');
  if (link.type === 'invite') {
    const current = home.findWorkspace();
    return current ? rejoin(home, current, link, options) : acceptInvite(home, link, options);
  }
  if (options.key) throw new WilcoError('user_error', 'A sign-in link includes its own key. Leave out --key-file.');
  return logInWithSignInLink(home, link);
}

/** Pairs a home that has no key as a host of the person who created the link. That person's key is not copied. */
export async function joinAsHost(home: Home, link: string, name?: string): Promise<void> {
  const current = home.findWorkspace();
  if (current && (home.findKey('host') || home.findKey('identity'))) {
    const fix = `Run \`wilco host\` to start its host, or \`wilco hosts pair LINK\` if that was unpaired. ${USE_ANOTHER_HOME}`;
    throw new WilcoError('conflict', `${home.dir} already belongs to ${current.url}. ${fix}`);
  }
  const undo = prepareUndo(home);
  await pairHost(home, link, name).catch((error: unknown) => {
    undo();
    throw error;
  });
}
