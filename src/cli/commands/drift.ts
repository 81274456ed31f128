// For a chat whose reads no hook sees.
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { EXIT_CONFLICT } from '../failure.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { requireChat, sessionOf } from '../session.ts';
import { table } from '../text/layout.ts';

const drift =
  (notes: boolean) =>
  async (typed: string[]): Promise<void> => {
    const paths = typed.map((path) => resolve(path));
    const files = await sessionOf(requireChat()).host.request({ type: 'drift', paths, notes });
    show(files, (all) => table(all.map(({ path, state }) => [state, path])));
    if (files.some(({ state }) => state === 'changed')) process.exitCode = EXIT_CONFLICT;
  };

export function register(program: Command): void {
  const group = define(program, 'drift', 'tell whether files have changed since a chat read them', 'drift check a.ts');
  define(group, 'note <file...>', 'say that the chat has just read these', 'drift note src/db.ts').action(drift(true));
  define(group, 'check <file...>', 'exit 5 if any has changed since', 'drift check src/db.ts').action(drift(false));
}
