// Makes a checkout ready to run: installs what the lock file asks for, and builds what has changed.
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';

const BUILD_INPUTS = ['package.json', 'package-lock.json', 'tsdown.config.ts', 'vite.config.ts', 'src'];
const BUILD_OUTPUTS = ['dist/wilco.cjs', 'dist/client/index.js', 'dist/web/index.html'];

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
function npm(message, ...args) {
  console.error(message);
  const { status, error } = spawnSync('npm', args, { stdio: ['ignore', process.stderr, process.stderr] });
  if (status === 0) return;
  console.error(`\`npm ${args.join(' ')}\` failed${error ? `: ${error.message}` : '.'}`);
  process.exit(status ?? 1);
}

function install(message, ...flags) {
  npm(
    message,
    'install',
    '--global=false',
    '--prefix=.',
    '--include=dev',
    '--no-save',
    '--no-audit',
    '--no-fund',
    ...flags,
  );
}

function build() {
  if (!isBuilt()) npm('Building.', 'run', '--silent', 'build');
}

/**
 * For `npm install --global GIT_URL`, npm prepares a temporary clone by an install that is global too. That fetches
 * none of the tools for the build, and puts a link to the clone in place of the package and its dependencies.
 * The outer npm goes on unpacking through that link, so it is cut first, and what came through it is thrown away.
 */
function prepareGlobalClone() {
  const target = join(process.env.npm_config_global_prefix, 'lib/node_modules/wilco');
  const isLinked = lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink();
  const remove = (path) => rmSync(path, { recursive: true, force: true, maxRetries: 5 });
  if (isLinked) [target, 'node_modules'].forEach(remove);
  if (!isInstalled()) install('Installing the tools for the build.', '--ignore-scripts');
  build();
  if (!isLinked) return;
  remove(target);
  npm('Replacing the link by a copy.', 'install', '--global', '--install-links', '--ignore-scripts', '.');
}

if (process.env._PACOTE_NO_PREPARE_ && process.env.npm_config_global === 'true') prepareGlobalClone();
else {
  // npm itself calls this after an install, and again for `npm link` and `npm pack`.
  if (!process.argv.includes('--installed') && !isInstalled()) {
    install('Installing. Where SQLite has to be compiled, this takes a few minutes.');
  }
  build();
}
