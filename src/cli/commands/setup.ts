import { Argument, type Command } from 'commander';
import type { FileChange, SetupOptions } from '../../admin/setup/setup.ts';
import { Home } from '../../home/home.ts';
import { runHook } from '../../hook/hook.ts';
import { type Harness, harnessNames, harnessTitles } from '../../protocol/terminal-chats.ts';
import { bin } from '../bin.ts';
import { define } from '../help.ts';
import { paint, show } from '../output.ts';

const DRY_RUN_VERBS = { added: 'would add', updated: 'would update', removed: 'would remove' } as const;

/** Groups hooks and waiters by kind, as in "hooks on Stop, SessionEnd". */
function summarizeEntries(names: string[]): string {
  const groups = ['hook', 'waiter'].flatMap((kind) => {
    const events = names.filter((name) => name.endsWith(` ${kind}`)).map((name) => name.split(' ')[0]);
    return events.length > 0 ? `${kind}s on ${events.join(', ')}` : [];
  });
  return [...groups, ...names.filter((name) => !/ (hook|waiter)$/.test(name))].join('; ');
}

function describeFile(file: FileChange, dryRun: boolean): string[] {
  const lines = (['added', 'updated', 'removed'] as const)
    .filter((verb) => file[verb].length > 0)
    .map((verb) => `  ${dryRun ? DRY_RUN_VERBS[verb] : verb}: ${summarizeEntries(file[verb])}`);
  return lines.length > 0 ? [paint('bold', file.path), ...lines] : [];
}

async function setup(harness: Harness, options: SetupOptions): Promise<void> {
  const { setUpHarness } = await import('../../admin/setup/setup.ts');
  const title = harnessTitles[harness];
  show(setUpHarness(harness, { home: new Home(), bin }, options), ({ changed, dryRun, files, next }) => {
    if (changed) return [...files.flatMap((file) => describeFile(file, dryRun)), ...next];
    const paths = files.map(({ path }) => path).join(' and ');
    return options.remove ? `Wilco has no entries in ${paths}.` : `${title} is already set up, in ${paths}.`;
  });
}

export function register(program: Command): void {
  const harness = new Argument('<harness>').choices(harnessNames);
  define(
    program,
    'setup',
    "add Wilco's hooks and tools to a coding agent's settings, so that its terminal chats can join",
    'setup claude',
    'setup codex --project --dry-run',
    'setup gemini --remove',
  )
    .addArgument(harness)
    .option('--project', "change this repository's settings instead of your user settings")
    .option('--dry-run', 'show what would change, without changing anything')
    .option('--remove', "remove Wilco's hooks and tools")
    .action(setup);
  define(
    program,
    'hook',
    "handle a harness's event from standard input (the hook that `setup` installs)",
    'hook claude < event.json',
  )
    .addArgument(harness)
    .option('--wait', 'wait until there is a reason to wake the chat')
    .action((name: Harness, { wait = false }) => runHook(name, wait));
}
