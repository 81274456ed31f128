// A marker file exists until the first run's last step is done, so that the next run can finish an interrupted one.
import { existsSync, rmSync } from 'node:fs';
import { writePrivate } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { readKeyFile } from '../home/key-file.ts';
import { WilcoError } from '../protocol/errors.ts';
import { Key } from '../protocol/keys.ts';
import { type AddressOptions, initialAddress } from './address.ts';
import { defaultHandle, isReservedHandle } from './names.ts';

export interface OwnerOptions {
  name?: string;
  keyFile?: string;
}

export interface Owner {
  name: string;
  key: Key;
}

const markerPath = (home: Home): string => home.path('first-run');

export const isFirstRun = (home: Home): boolean => existsSync(markerPath(home));

export const markFirstRunDone = (home: Home): void => rmSync(markerPath(home));

/** Returns the key that a home should use. An existing key is never replaced, because that would lose an identity. */
export function chooseIdentity(home: Home, given: Key | undefined): Key {
  const saved = home.findKey('identity');
  if (!saved || !given || saved.pubkey === given.pubkey) return saved ?? given ?? Key.generate();
  const fix = 'Leave out --key-file, or set WILCO_HOME to another folder.';
  throw new WilcoError('conflict', `${home.dir} already has another identity. ${fix}`);
}

/** Refuses options that conflict with the home. Returns the future owner if the workspace has yet to be created. */
export function checkUpOptions(home: Home, options: AddressOptions & OwnerOptions): Owner | undefined {
  const { name, keyFile, port, listen, url } = options;
  const given = keyFile === undefined ? undefined : readKeyFile(keyFile);
  const workspace = home.findWorkspace();
  if (!workspace) {
    if (name && isReservedHandle(name))
      throw new WilcoError('user_error', `The handle ${name} is taken. Try ${name}-2.`);
    return { name: name ?? defaultHandle(), key: chooseIdentity(home, given) };
  }
  // A script may give the same file at every start, long after its key was replaced.
  if (given && !workspace.account?.pubkeys.includes(given.pubkey)) chooseIdentity(home, given);
  const owner = workspace.relay?.owner.name;
  if (owner && name && name !== owner) {
    const fix = 'Leave out --name, or set WILCO_HOME to another folder.';
    throw new WilcoError(
      'conflict',
      `The workspace in ${home.dir} already exists, and was created by ${owner}. ${fix}`,
    );
  }
  if (!owner && (port || listen || url)) {
    const fix = 'Leave out --port, --listen and --url.';
    throw new WilcoError('user_error', `This home joined ${workspace.url}, and runs only a host. ${fix}`);
  }
  return undefined;
}

/** Writes the home files of a new workspace. The relay creates the database from them. */
export function createWorkspace(home: Home, { name, key }: Owner, options: AddressOptions): void {
  const relayKey = home.findKey('relay') ?? Key.generate();
  const address = initialAddress(options);
  home.saveKey('identity', key);
  home.saveKey('relay', relayKey);
  writePrivate(markerPath(home), '');
  home.saveWorkspace({
    pubkey: relayKey.pubkey,
    // The relay corrects this once it listens.
    url: `http://127.0.0.1:${address.port}`,
    relay: { ...address, owner: { pubkey: key.pubkey, name } },
  });
}
