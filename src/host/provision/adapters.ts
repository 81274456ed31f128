// Installs the ACP adapters that Wilco needs, each at a pinned version in its own folder.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import type { Home } from '../../home/home.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { formatSpan, MINUTE, SECOND } from '../../protocol/time.ts';
import type { Preset } from '../runtimes/presets.ts';

export type Adapter = NonNullable<Preset['adapter']>;

/** Lets the caller follow and cancel slow work. */
export interface ProgressOptions {
  onProgress(line: string): void;
  /** Called for a setting that is accepted without a check. */
  onWarning?(text: string): void;
  signal?: AbortSignal;
}

const PROGRESS_INTERVAL_MS = 5 * SECOND;
const INSTALL_TIMEOUT_MS = 10 * MINUTE;
const MAX_ERROR_LENGTH = 1000;

export const adapterFolder = (home: Home, { name, version }: Adapter): string =>
  home.path('adapters', `${name.split('/').at(-1)}-${version}`);

export const adapterProgramPath = (folder: string, program: string): string =>
  join(folder, 'node_modules', '.bin', program);

/** Installs into a temporary folder and renames it, so the adapter's folder is never incomplete. */
export async function installAdapter(
  home: Home,
  adapter: Adapter,
  PATH: string,
  progress: ProgressOptions,
): Promise<void> {
  const [folder, pinned] = [adapterFolder(home, adapter), `${adapter.name}@${adapter.version}`];
  mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  const tempFolder = mkdtempSync(`${folder}.tmp-`);
  progress.onProgress(`Installing ${pinned} into ${folder}`);
  const startedAt = performance.now();
  const reportProgress = (): void =>
    progress.onProgress(`Still installing, after ${formatSpan(performance.now() - startedAt)}`);
  const ticker = setInterval(reportProgress, PROGRESS_INTERVAL_MS);
  try {
    const flags = [
      '--prefix',
      tempFolder,
      '--save-exact',
      '--ignore-scripts',
      '--no-audit',
      '--no-fund',
      '--loglevel=error',
    ];
    // Not the current directory, where an agent may have left an `.npmrc`.
    const options = {
      cwd: tempFolder,
      env: { PATH },
      stdin: 'ignore',
      timeout: INSTALL_TIMEOUT_MS,
      reject: false,
    } as const;
    const npm = await execa('npm', ['install', ...flags, pinned], { ...options, cancelSignal: progress.signal });
    if (npm.failed) {
      const cause = (npm.stderr || (npm.shortMessage ?? '')).slice(0, MAX_ERROR_LENGTH);
      const fix = `Try again, or install it yourself: \`npm install --global ${pinned}\`.`;
      throw new WilcoError('error', `npm could not install ${pinned}:\n${cause}\n${fix}`);
    }
    // Another `agents add` may have been faster.
    if (!existsSync(folder)) renameSync(tempFolder, folder);
  } finally {
    clearInterval(ticker);
    rmSync(tempFolder, { recursive: true, force: true });
  }
}
