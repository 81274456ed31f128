import { openSignInLink } from '../client/sign-in.ts';
import { Transport } from '../client/transport.ts';
import { Wilco } from '../client/wilco.ts';
import type { Home } from '../home/home.ts';
import { pairHost } from '../host/link/pair.ts';
import { WilcoError } from '../protocol/errors.ts';
import type { Key } from '../protocol/keys.ts';
import { httpUrl, type Link } from '../protocol/links.ts';
import * as templates from '../protocol/templates.ts';
import { chooseIdentity } from './first-run.ts';
import { defaultHandle } from './names.ts';
import { prepareUndo } from './undo.ts';

interface JoinOptions {
  name?: string;
  key?: Key;
}

interface JoinResult {
  name: string;
  pubkey: string;
}

const USE_ANOTHER_HOME = 'To use this link, set WILCO_HOME to another folder.';

async function publishProfile(wilco: Wilco): Promise<JoinResult> {
  const { me } = await wilco.call('me', {});
  await wilco.publish(templates.profile(me.name));
  return { name: me.name, pubkey: me.pubkey };
}

async function acceptInvite(home: Home, { url, code }: Link, options: JoinOptions): Promise<JoinResult> {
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
  home.saveWorkspace({ pubkey: claimed.workspace, url });
  return publishProfile(wilco);
}

/** A client for this home's identity, if that was removed from the workspace. */
async function findRemovedIdentity(home: Home, url: string): Promise<Wilco | undefined> {
  const key = home.findKey('identity');
  if (!key) return undefined;
  const wilco = new Wilco(new Transport({ url, key }));
  try {
    await wilco.call('me', {});
    return undefined;
  } catch (error) {
    const reason = error instanceof WilcoError && error.reason;
    if (reason === 'removed') return wilco;
    // The relay does not know the key, and its advice is to run the very command that is running.
    if (reason === 'not_a_member') return undefined;
    throw error;
  }
}

/** Without a name, the person gets their old handle if it is still free. */
async function rejoin(wilco: Wilco, { code }: Link, { name }: JoinOptions): Promise<JoinResult> {
  await wilco.call('links.claim', { code, name, type: 'invite' });
  return publishProfile(wilco);
}

async function signIn(home: Home, link: Link, options: JoinOptions): Promise<JoinResult> {
  if (options.key) throw new WilcoError('user_error', 'A sign-in link includes its own key. Leave out --key-file.');
  if (home.findKey('identity'))
    throw new WilcoError('conflict', `${home.dir} already has an identity. ${USE_ANOTHER_HOME}`);
  const { key, workspace } = await openSignInLink(link);
  home.saveKey('identity', key);
  home.saveWorkspace({ pubkey: workspace, url: link.url });
  const { me } = await new Wilco(new Transport({ url: link.url, key })).call('me', {});
  return { name: me.name, pubkey: me.pubkey };
}

/** Joins this home to the link's workspace. Local checks come first, so that they fail before the link is used up. */
export async function joinWorkspace(home: Home, link: Link, options: JoinOptions): Promise<JoinResult> {
  const current = home.findWorkspace();
  const isInvitedBack = current && link.type === 'invite' && httpUrl(link.url) === httpUrl(current.url);
  const removed = isInvitedBack && !options.key && (await findRemovedIdentity(home, link.url));
  if (removed) return rejoin(removed, link, options);
  if (current) throw new WilcoError('conflict', `${home.dir} already belongs to ${current.url}. ${USE_ANOTHER_HOME}`);
  if (link.type === 'pair') {
    throw new WilcoError('user_error', 'That link pairs a host. Use it with `wilco hosts pair LINK`.');
  }
  return (link.type === 'invite' ? acceptInvite : signIn)(home, link, options);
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
