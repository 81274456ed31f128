// Where an agent's sandbox keeps its files, and where the code that it needs is installed.
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Home } from '../../home/home.ts';

export interface SandboxFolders {
  /** The agent's HOME and TMPDIR. The agent writes here, so the host touches them only from inside the sandbox. */
  home: string;
  tmp: string;
  /** The host writes these, and the agent reads them: its `wilco`, and what is copied into its home at each start. */
  bin: string;
  homeFiles: string;
}

const ID_LENGTH = 16;

export const sandboxesFolder = (home: Home): string => home.path('sandboxes');

export const sandboxFolder = (home: Home, pubkey: string): string =>
  join(sandboxesFolder(home), pubkey.slice(0, ID_LENGTH));

export const foldersIn = (dir: string): SandboxFolders => ({
  home: join(dir, 'home'),
  tmp: join(dir, 'tmp'),
  bin: join(dir, 'bin'),
  homeFiles: join(dir, 'home-files'),
});

export interface Installation {
  wrapper: string;
  /** The command that runs `wilco`. */
  bin: string[];
  /** All that the command loads. */
  code: string[];
}

export function findInstallation(): Installation {
  const wrapper = createRequire(import.meta.url).resolve('#sandbox-wrapper');
  const root = dirname(dirname(wrapper));
  // npm may put the dependencies beside the package.
  const outer = /^.*?\/node_modules(?=\/)/.exec(root) ?? [];
  const code = [...['dist', 'package.json', 'node_modules'].map((name) => join(root, name)), ...outer];
  return { wrapper, bin: [process.execPath, join(root, 'dist', 'wilco.cjs')], code };
}
