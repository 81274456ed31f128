// `wilco drift`, for a terminal chat that has no hook to report which files it reads.
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { EXIT_CONFLICT } from '../failure.ts';
import { define } from '../help.ts';
import { show } from '../output.ts';
import { openHostSession, requireChat } from '../session.ts';
import { table } from '../text/layout.ts';

const driftHandler =
  (recordRead: boolean) =>
  async (files: string[]): Promise<void> => {
    const paths = files.map((path) => resolve(path));
    const states = await openHostSession(requireChat()).host.request({ type: 'drift', paths, notes: recordRead });
    show(states, (all) => table(all.map(({ path, state }) => [state, path])));
    if (states.some(({ state }) => state === 'changed')) process.exitCode = EXIT_CONFLICT;
  };

export function register(program: Command): void {
  const group = define(program, 'drift', 'check whether files have changed since a chat read them', 'drift check a.ts');
  define(group, 'note <file...>', 'record that the chat has just read these files', 'drift note src/db.ts').action(
    driftHandler(true),
  );
  define(
    group,
    'check <file...>',
    'exit with code 5 if any of these files changed after the chat read it',
    'drift check src/db.ts',
  ).action(driftHandler(false));
}
