import type { Command } from 'commander';
import { Home } from '../../home/home.ts';
import { bin } from '../bin.ts';
import { confirm } from '../confirm.ts';
import { define } from '../help.ts';
import { userError } from '../input.ts';
import { isJson, show, warn } from '../output.ts';
import { warnBeforeDeletingKey } from '../recovery-code.ts';

async function confirmPurge({ dir }: Home): Promise<void> {
  if (!(await confirm(`Permanently delete the keys, agents and messages in ${dir}?`)))
    throw userError('Nothing was changed. Run `wilco backup FILE` to save a copy first.');
}

async function run({ purge = false, yes = false }): Promise<void> {
  const home = new Home();
  if (purge) await warnBeforeDeletingKey(home);
  if (purge && !yes && process.stdin.isTTY) await confirmPurge(home);
  const result = await (await import('../../admin/uninstall.ts')).uninstall({ home, bin }, { purge });
  show(result, ({ service, ended, settings, purged }) => [
    ...(service ? [`Removed the service ${service}.`] : []),
    ...(ended.length > 0 ? [`Stopped the ${new Intl.ListFormat('en-GB').format(ended)}.`] : []),
    ...settings.map((path) => `Removed Wilco's hooks and tools from ${path}.`),
    ...(purged ? [`Deleted the workspace's files in ${home.dir}.`] : []),
    ...(!purge && home.findWorkspace() ? [`Keys and messages stay in ${home.dir}; --purge deletes them.`] : []),
    'To remove the command itself, run `npm uninstall --global wilco`.',
  ]);
  if (!isJson()) warn(...result.warnings);
}

export function register(program: Command): void {
  const description = "stop Wilco on this machine, and remove its service and the harnesses' hooks and tools";
  define(program, 'uninstall', description, 'uninstall', 'uninstall --purge')
    .option('--purge', "also delete this home's keys, agents and messages")
    .option('--yes', 'with --purge: do not ask for confirmation')
    .action(run);
}
