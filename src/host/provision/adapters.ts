// The ACP adapters that Wilco installs for itself, each at its pinned version in a folder of its own.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import type { Home } from '../../home/home.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { formatSpan, MINUTE, SECOND } from '../../protocol/time.ts';
import type { Preset } from '../runtimes/presets.ts';

export type Adapter = NonNullable<Preset['adapter']>;

/** For work that takes long enough to be watched, and called off. */
export interface Watch {
  onProgress(line: string): void;
  signal?: AbortSignal;
}

const PROGRESS_INTERVAL = 5 * SECOND;
const INSTALL_TIMEOUT = 10 * MINUTE;
const TOLD_LENGTH = 1000;

export const adapterFolder = (home: Home, { name, version }: Adapter): string =>
  home.path('adapters', `${name.split('/').at(-1)}-${version}`);

export const programIn = (folder: string, program: string): string => join(folder, 'node_modules', '.bin', program);

/** The folder appears only once it is complete. */
export async function installAdapter(home: Home, adapter: Adapter, PATH: string, watch: Watch): Promise<void> {
  const [folder, pinned] = [adapterFolder(home, adapter), `${adapter.name}@${adapter.version}`];
  mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(`${folder}.tmp-`);
  watch.onProgress(`Installing ${pinned} into ${folder}`);
  const began = performance.now();
  const tell = (): void => watch.onProgress(`Still installing, after ${formatSpan(performance.now() - began)}`);
  const ticker = setInterval(tell, PROGRESS_INTERVAL);
  try {
    const flags = [
      '--prefix',
      draft,
      '--save-exact',
      '--ignore-scripts',
      '--no-audit',
      '--no-fund',
      '--loglevel=error',
    ];
    const options = { env: { PATH }, stdin: 'ignore', timeout: INSTALL_TIMEOUT, reject: false } as const;
    const npm = await execa('npm', ['install', ...flags, pinned], { ...options, cancelSignal: watch.signal });
    if (npm.failed) {
      const cause = (npm.stderr || (npm.shortMessage ?? '')).slice(0, TOLD_LENGTH);
      const fix = `Try again, or install it yourself: \`npm install --global ${pinned}\`.`;
      throw new WilcoError('error', `npm could not install ${pinned}:\n${cause}\n${fix}`);
    }
    // Another `agents add` may have been faster.
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    clearInterval(ticker);
    rmSync(draft, { recursive: true, force: true });
  }
}
