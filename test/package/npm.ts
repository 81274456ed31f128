// npm as a user has it, with this machine's registry and cache, but with a prefix of its own and nothing to compile.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, delimiter, join } from 'node:path';
import { Running } from '../support/processes.ts';
import { ROOT } from '../support/programs.ts';
import { scratchDir, testScope } from '../support/scope.ts';

/** The checkout's own SQLite binding stands in for the one that `prebuild-install` would download. */
function offerSqlite(folder: string) {
  const sqlite = join(ROOT, 'node_modules/better-sqlite3');
  const load = createRequire(`${sqlite}/`);
  const pkg = load('./package.json');
  const url = load('prebuild-install/util').getDownloadUrl({ ...load('prebuild-install/rc')(pkg), pkg });
  execFileSync('tar', ['-czf', join(folder, basename(url)), '-C', sqlite, 'build/Release/better_sqlite3.node']);
  return { npm_config_better_sqlite3_local_prebuilds: folder };
}

/** `npm test` puts the checkout's tools on PATH and its paths in variables, which would hide what an install lacks. */
function outsideNpm() {
  const entries = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config)|npm_config_\w*prefix$|NODE_(ENV|PATH)$)/.test(name),
  );
  const folders = process.env.PATH.split(delimiter).filter((folder) => !folder.includes('node_modules'));
  return { ...Object.fromEntries(entries), PATH: folders.join(delimiter) };
}

export function scratchNpm() {
  const prefix = scratchDir();
  mkdirSync(join(prefix, 'lib'));
  const env = {
    ...outsideNpm(),
    ...offerSqlite(scratchDir()),
    npm_config_prefix: prefix,
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    // Whatever would be compiled fails at once, as on a machine with no compiler.
    MAKE: 'false',
  };
  return {
    bin: join(prefix, 'bin/wilco'),
    installed: join(prefix, 'lib/node_modules/wilco'),
    async run(script: string, cwd: string) {
      const shell = new Running('/bin/sh', ['-ec', script], { cwd, env });
      testScope.atEnd(() => shell.end('SIGKILL'));
      if ((await shell.exited) !== 0) throw new Error(`\`${script}\` failed:\n${shell.stdout}${shell.stderr}`);
    },
  };
}
