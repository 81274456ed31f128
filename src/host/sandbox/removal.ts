// Deletes folders that agents have filled, and that may hold links, pipes and folders without permissions.
import { renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { listFolder } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { randomHex } from '../../protocol/keys.ts';
import { SHELL } from '../runtimes/process/shell.ts';
import { sandboxesFolder, sandboxFolder } from './folders.ts';

/** Neither program follows the links that it finds, and unlike Node's `rm` they cope with paths of any length. */
const REMOVE = '[ -L "$1" ] || command -p chmod -R u+rwX -- "$1" 2>/dev/null; command -p rm -rf -- "$1"';

/** No agent that can write there may be running. */
export async function removeAgentFolder(path: string): Promise<void> {
  await execa(SHELL, ['-c', REMOVE, 'sh', path]);
}

const REMOVED_PREFIX = 'removed-';

/** Frees the name at once, because the same key may be added again while its old folder is being deleted. */
function moveAside(folder: string): string {
  if (basename(folder).startsWith(REMOVED_PREFIX)) return folder;
  const path = join(dirname(folder), REMOVED_PREFIX + randomHex(8));
  renameSync(folder, path);
  return path;
}

/** No other agent may be running. */
export async function removeSandboxesExcept(home: Home, agents: string[]): Promise<void> {
  const kept = agents.map((pubkey) => sandboxFolder(home, pubkey));
  const folders = listFolder(sandboxesFolder(home)).map((name) => join(sandboxesFolder(home), name));
  await Promise.all(
    folders
      .filter((folder) => !kept.includes(folder))
      .map(moveAside)
      .map(removeAgentFolder),
  );
}
