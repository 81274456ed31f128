import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { WilcoError } from '../protocol/errors.ts';
import { hex64 } from '../protocol/event.ts';
import { Key } from '../protocol/keys.ts';
import { readJson, readText, writeJson, writePrivate } from './files.ts';

const workspaceSchema = z.object({
  /** The relay's public key, which is what identifies a workspace. */
  pubkey: hex64,
  /** Where this home reaches the relay. */
  url: z.string(),
  /** Present in the home that runs the relay. */
  relay: z
    .object({
      port: z.int(),
      listen: z.string(),
      /** The address to use in links, if it differs from the listening address. */
      url: z.string().nullable(),
      /** Who created the workspace, by their latest key here. It may have been handed over since, which only the database records. */
      owner: z.object({ pubkey: hex64, name: z.string() }),
    })
    .optional(),
  /** This home's person and all the keys that they have had, as of the last login or change of key here. */
  account: z.object({ name: z.string(), pubkeys: z.array(hex64) }).optional(),
});
export type Workspace = z.infer<typeof workspaceSchema>;

export type KeyName = 'identity' | 'relay' | 'host' | 'next-host' | 'first-host';

/** Whether a person has been logged in here, as opposed to a home that was only ever a paired host. */
export const hadPerson = ({ relay, account }: Workspace): boolean => relay !== undefined || account !== undefined;

/** For a person whose key is lost or replaced. */
export function howToGetBackIn({ url, relay, account }: Omit<Workspace, 'pubkey'>): string {
  const signIn =
    'If another device is signed in, make a sign-in link there, in Settings or with `wilco open`, and run `wilco login LINK` here.';
  const reset = relay ? `run \`wilco members reset ${account?.name ?? relay.owner.name}\` here` : 'ask an admin';
  return `${signIn} If not, run \`wilco login ${url} --recovery-file F\`. With no recovery code, ${reset} for a reset link.`;
}

export const expandPath = (path: string, base = '.'): string =>
  resolve(
    base,
    path.replace(/^~(?=\/|$)/, () => homedir()),
  );

/** The folder that holds all of Wilco's state on this machine. */
export class Home {
  readonly dir: string;

  constructor(dir: string = process.env.WILCO_HOME || '~/.wilco') {
    this.dir = expandPath(dir);
  }

  path(...parts: string[]): string {
    return join(this.dir, ...parts);
  }

  findWorkspace(): Workspace | undefined {
    return readJson(this.path('workspace.json'), workspaceSchema);
  }

  workspace(): Workspace {
    return this.findWorkspace() ?? this.#throwMissing('workspace');
  }

  saveWorkspace(workspace: Workspace): void {
    writeJson(this.path('workspace.json'), workspace);
  }

  findKey(name: KeyName): Key | undefined {
    const path = this.keyPath(name);
    return existsSync(path) ? Key.parse(readText(path), path) : undefined;
  }

  key(name: KeyName): Key {
    const key = this.findKey(name);
    if (key) return key;
    const workspace = name === 'identity' ? this.findWorkspace() : undefined;
    if (!workspace) return this.#throwMissing(`${name} key`);
    const problem =
      !hadPerson(workspace) && this.findKey('host')
        ? `${this.dir} is a paired host's home, with no person's key. Run this command on the machine that has the owner's key.`
        : `There is no identity key in ${this.dir}.`;
    throw new WilcoError('user_error', `${problem} ${howToGetBackIn(workspace)}`);
  }

  saveKey(name: KeyName, key: Key): void {
    writePrivate(this.keyPath(name), `${key.exportNsec()}\n`);
  }

  keyPath(name: KeyName): string {
    return this.path('keys', `${name}.key`);
  }

  /** Exists only while the identity key is being replaced. */
  nextKeyPath(): string {
    return this.path('keys', 'identity.next.json');
  }

  #throwMissing(what: string): never {
    const fix = 'Run `wilco up` to create a workspace, or `wilco login LINK` to join one.';
    throw new WilcoError('user_error', `There is no ${what} in ${this.dir}. ${fix}`);
  }
}
