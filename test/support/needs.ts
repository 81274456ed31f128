// Some tests need a program that a fresh machine lacks. `npm test` leaves them out. `npm run test:all` runs them
// where the program is present, and lists them as skipped where it is not.
import { join } from 'node:path';
import { describe, inject } from 'vitest';
import { findInitdb, findNginx, findProgram, ROOT } from './programs.ts';

declare module 'vitest' {
  interface ProvidedContext {
    /** True under `npm test`. */
    isQuick: boolean;
  }
}

export interface Need {
  name: string;
  /** Where it was found, if it was. */
  path: string | undefined;
  install: string;
}

export const postgres: Need = { name: 'PostgreSQL', path: findInitdb(), install: 'sudo apt-get install postgresql' };

export const chromium: Need = {
  name: 'Chromium',
  path: findProgram('chromium'),
  install: 'sudo apt-get install chromium',
};

export const tmux: Need = { name: 'tmux', path: findProgram('tmux'), install: 'sudo apt-get install tmux' };

export const zsh: Need = { name: 'zsh', path: findProgram('zsh'), install: 'sudo apt-get install zsh' };

export const fish: Need = { name: 'fish', path: findProgram('fish'), install: 'sudo apt-get install fish' };

export const nginx: Need = { name: 'nginx', path: findNginx(), install: 'sudo apt-get install nginx-light' };

/** Linux has it; it gives a running process a full disk. */
export const prlimit: Need = {
  name: 'prlimit',
  path: findProgram('prlimit'),
  install: 'sudo apt-get install util-linux',
};

export const sandbox: Need = {
  name: 'bubblewrap, socat and ripgrep',
  path: findProgram('socat') && findProgram('rg') && findProgram('bwrap'),
  install: 'sudo apt-get install bubblewrap socat ripgrep',
};

export const strace: Need = { name: 'strace', path: findProgram('strace'), install: 'sudo apt-get install strace' };

export const nativeCurve: Need = {
  name: 'native libsecp256k1',
  path: findProgram('bcrypto.node', [join(ROOT, 'node_modules/bcrypto/build/Release')]),
  install: 'npm rebuild bcrypto',
};

/** A real agent runtime, by the name of its program. Only the pinned copy counts, never one on PATH. */
export const runtime = (program: string): Need => ({
  name: program,
  path: findProgram(program, [join(ROOT, 'test/runtimes/node_modules/.bin')]),
  install: 'npm install --no-save --prefix test/runtimes',
});

/** A `describe` whose tests need a program. `define` is given the program's path. */
export function describeWith(need: Need, title: string, define: (path: string) => void): void {
  if (inject('isQuick')) return;
  const { name, path, install } = need;
  if (path) describe(title, () => define(path));
  else describe.skip(title, { meta: { lacks: `${name}; install it with \`${install}\`` } }, () => define(name));
}
