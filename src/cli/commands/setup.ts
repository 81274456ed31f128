import { Argument, type Command } from 'commander';
import type { FileChange, SetupOptions } from '../../admin/setup/setup.ts';
import { Home } from '../../home/home.ts';
import { runHook } from '../../hook/hook.ts';
import { type Harness, harnessNames, harnessTitles } from '../../protocol/terminal-chats.ts';
import { bin } from '../bin.ts';
import { define } from '../help.ts';
import { paint, show } from '../output.ts';

const INTENDED = { added: 'would add', updated: 'would update', removed: 'would remove' } as const;

/** Says "hooks" once, however many events have one. */
function summary(names: string[]): string {
  const groups = ['hook', 'waiter'].flatMap((kind) => {
    const events = names.filter((name) => name.endsWith(` ${kind}`)).map((name) => name.split(' ')[0]);
    return events.length > 0 ? `${kind}s on ${events.join(', ')}` : [];
  });
  return [...groups, ...names.filter((name) => !/ (hook|waiter)$/.test(name))].join('; ');
}

function describeFile(file: FileChange, dryRun: boolean): string[] {
  const lines = (['added', 'updated', 'removed'] as const)
    .filter((verb) => file[verb].length > 0)
    .map((verb) => `  ${dryRun ? INTENDED[verb] : verb}: ${summary(file[verb])}`);
  return lines.length > 0 ? [paint('bold', file.path), ...lines] : [];
}

async function setup(harness: Harness, options: SetupOptions): Promise<void> {
  const { setUp } = await import('../../admin/setup/setup.ts');
  const title = harnessTitles[harness];
  show(setUp(harness, { home: new Home(), bin }, options), ({ changed, dryRun, files, next }) => {
    if (changed) return [...files.flatMap((file) => describeFile(file, dryRun)), ...next];
    const paths = files.map(({ path }) => path).join(' and ');
    return options.remove ? `Wilco has no entries in ${paths}.` : `${title} is set up already, in ${paths}.`;
  });
}

export function register(program: Command): void {
  const harness = new Argument('<harness>').choices(harnessNames);
  define(
    program,
    'setup',
    "let a harness's terminal chats join: add Wilco's hooks and tools to its settings",
    'setup claude',
    'setup codex --project --dry-run',
    'setup gemini --remove',
  )
    .addArgument(harness)
    .option('--project', "use this repository's settings, and not your own")
    .option('--dry-run', 'say what would change, and change nothing')
    .option('--remove', "take Wilco's entries out")
    .action(setup);
  define(
    program,
    'hook',
    "handle a harness's event from standard input; `setup` installs it",
    'hook claude < event.json',
  )
    .addArgument(harness)
    .option('--wait', 'wait until there is a reason to wake the chat')
    .action((name: Harness, { wait = false }) => runHook(name, wait));
}
