// Makes a checkout ready to run: installs what the lock file asks for, and builds what has changed.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

const BUILD_INPUTS = ['package.json', 'package-lock.json', 'tsdown.config.ts', 'vite.config.ts', 'src'];
const BUILD_OUTPUTS = ['dist/wilco.js', 'dist/client/index.js', 'dist/web/index.html'];

const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined);
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Versions are compared, not times, since a checkout touches the lock file and an install can take minutes. */
const isInstalled = () =>
  Object.entries(readJson('package-lock.json').packages).every(
    ([path, { version, optional }]) => optional || readJson(join(path, 'package.json'))?.version === version,
  );

function isBuilt() {
  const sources = readdirSync('src', { recursive: true }).map((name) => join('src', name));
  const builtAt = Math.min(...BUILD_OUTPUTS.map(changedAt));
  return [...BUILD_INPUTS, ...sources].every((path) => changedAt(path) < builtAt);
}

/** Standard output is left to the command that follows. */
function npm(news, ...args) {
  console.error(news);
  const { status, error } = spawnSync('npm', args, { stdio: ['ignore', process.stderr, process.stderr] });
  if (status === 0) return;
  console.error(`\`npm ${args.join(' ')}\` failed${error ? `: ${error.message}` : '.'}`);
  process.exit(status ?? 1);
}

// npm itself calls this after an install, and again for `npm link`.
if (!process.argv.includes('--installed') && !isInstalled()) {
  const news = 'Installing. Where SQLite has to be compiled, this takes a few minutes.';
  npm(news, 'install', '--include=dev', '--no-save', '--no-audit', '--no-fund');
}
if (!isBuilt()) npm('Building.', 'run', '--silent', 'build');
