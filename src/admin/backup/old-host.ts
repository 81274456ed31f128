// A restore may leave the host on the old machine, and cannot know whether that machine has moved or is lost. A host that
// has moved connects to the new relay. One that has not done so when its owner replaces their key is locked out.
import { rmSync } from 'node:fs';
import { z } from 'zod';
import type { Wilco } from '../../client/wilco.ts';
import { readJson, writeJson } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { hostKeyChangeSchema, signHostKeyChange } from '../../protocol/host-key-change.ts';
import { Key } from '../../protocol/keys.ts';

export const OLD_HOST_FILE = 'old-host.json';

const fileSchema = z.object({ restoredAt: z.number(), change: hostKeyChangeSchema });

export interface OldHost {
  name: string;
  /** False if it has connected since the restore, and so still has access. */
  isLockedOut: boolean;
}

/** Signs a change to a key that nobody keeps. Unlike unpairing, that removes no agent, and the owner can undo it. */
export const prepareLockOut = (home: Home, workspace: string, hostKey: Key): void =>
  writeJson(home.path(OLD_HOST_FILE), {
    restoredAt: Date.now(),
    change: signHostKeyChange(workspace, hostKey, Key.generate()),
  } satisfies z.infer<typeof fileSchema>);

export async function lockOutOldHost(home: Home, owner: Wilco): Promise<OldHost | null> {
  const saved = readJson(home.path(OLD_HOST_FILE), fileSchema);
  if (!saved) return null;
  const host = (await owner.call('hosts.list', {})).find(({ pubkey }) => pubkey === saved.change.by);
  const isLockedOut = host !== undefined && !host.online && (host.silentSince ?? 0) < saved.restoredAt;
  if (isLockedOut) await owner.call('hosts.replaceKey', saved.change);
  rmSync(home.path(OLD_HOST_FILE), { force: true });
  return host ? { name: host.name, isLockedOut } : null;
}
