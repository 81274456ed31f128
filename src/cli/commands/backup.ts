import { stripVTControlCharacters } from 'node:util';
import type { Command } from 'commander';
import type { BackupCounts } from '../../admin/backup/counts.ts';
import type { BackupKey } from '../../admin/backup/home-files.ts';
import { writePrivate } from '../../home/files.ts';
import { expandPath, Home } from '../../home/home.ts';
import { readSettings } from '../../home/settings.ts';
import { httpUrl } from '../../protocol/links.ts';
import { define } from '../help.ts';
import { show, warn } from '../output.ts';
import { lostMachineLines, revivedAccessLines } from '../text/restore.ts';

const listFormat = new Intl.ListFormat('en');
const formatCount = (n: number, singular: string, plural = `${singular}s`): string =>
  `${n.toLocaleString('en')} ${n === 1 ? singular : plural}`;

const describeContents = ({ messages, deliveries, files }: BackupCounts): string =>
  listFormat.format([
    formatCount(messages, 'message'),
    formatCount(deliveries, 'delivery', 'deliveries'),
    formatCount(files, 'file'),
  ]);

function describeKeyOwners(keys: BackupKey[]): string {
  const labels = { workspace: 'the workspace', identity: 'you', host: 'this host' };
  const chats = keys.filter(({ type }) => type === 'chat').length;
  const others = keys.flatMap(({ type, name }) =>
    type === 'chat' ? [] : type === 'agent' ? `@${name}` : labels[type],
  );
  return listFormat.format([...others, ...(chats > 0 ? [formatCount(chats, 'terminal chat')] : [])]);
}

async function backup(file: string, { force }: { force?: boolean }): Promise<void> {
  const { backUp } = await import('../../admin/backup/backup.ts');
  const home = new Home();
  // Lets an interrupted backup delete its temporary file.
  const interrupt = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interrupt.abort());
  const { database } = readSettings(home);
  show(await backUp(home, file, { database, force, signal: interrupt.signal }), (saved) => [
    `Saved ${describeContents(saved)} to ${saved.file}.`,
    `  It holds the secret keys of ${describeKeyOwners(saved.keys)}.`,
    "  It is not encrypted, and also contains agents' environment variables and notifiers' secrets. Protect it like a password.",
  ]);
}

async function restore(file: string, options: { agents?: boolean; compare?: string }): Promise<void> {
  const admin = await import('../../admin/backup/restore.ts');
  const home = new Home();
  const restored = await admin.restore(home, expandPath(file), { database: readSettings(home).database, ...options });
  // A restore cannot be repeated, so what the terminal has no room for is saved.
  writePrivate(restored.accessFile, stripVTControlCharacters(`${revivedAccessLines(restored, Infinity).join('\n')}\n`));
  const hasMetrics = readSettings(home).metricsToken !== undefined;
  const describeSkippedAgents = (names: string[], machine: string): string =>
    `  These agents were not restored, so that they do not run twice: ${listFormat.format(names.map((name) => `@${name}`))}. Run \`wilco relocate URL\` in the old home, on ${machine}. If that home is gone, restore into another empty home with --agents.`;
  show(restored, (it) => [
    `Restored ${describeContents(it)}, as of ${new Date(it.takenAt).toISOString().slice(0, 16).replace('T', ' ')} UTC.`,
    `  This home has the secret keys of ${describeKeyOwners(it.keys)}.`,
    ...(it.agentsLeft.length > 0 ? [describeSkippedAgents(it.agentsLeft, it.machine)] : []),
    '  No invite, reset link or other old link works. Open deliveries are held, because they may have been finished after the backup. Run `wilco retry ID` to release one.',
    '',
    ...revivedAccessLines(it),
    '',
    ...lostMachineLines(it, hasMetrics),
    '',
    'Run `wilco up` to start the workspace.',
  ]);
  if (process.env.WILCO_DATABASE)
    warn(`WILCO_DATABASE is not saved. To keep using it, set \`database\` in ${home.path('config.yaml')}.`);
}

async function relocate(url: string): Promise<void> {
  const admin = await import('../../admin/relocate.ts');
  const home = new Home();
  const moved = await admin.relocate(home, httpUrl(url), readSettings(home).database);
  show(moved, ({ hadRelay }) => [
    `This home now uses ${moved.url}, which has proved that it holds the workspace's key.`,
    `  \`wilco up\` runs this home's host${hadRelay ? ', but no longer a relay. The old database and keys/relay.key are unchanged' : ''}.`,
  ]);
  if (moved.messagesLeft === null)
    warn(`Cannot read the old database to check for messages that the new relay is missing: ${moved.unreadable}`);
  else if (moved.messagesLeft > 0)
    warn(
      `The new relay is missing ${formatCount(moved.messagesLeft, 'message')} that the old relay received after the backup.`,
    );
}

export function register(program: Command): void {
  define(
    program,
    'backup <file>',
    "back up the workspace and this home's keys, even while Wilco runs",
    'backup monday.wilco',
  )
    .option('--force', 'overwrite an existing backup with that name')
    .action(backup);
  define(
    program,
    'restore <file>',
    'restore a backup into an empty home and database',
    'restore monday.wilco',
    'restore monday.wilco --agents',
  )
    .option(
      '--agents',
      'also restore the host and its agents (the default if their old home was on this machine and is gone)',
    )
    .option('--no-agents', 'leave the host and its agents in their old home')
    .option('--compare <old>', 'name the keys and tokens that were replaced or revoked in this newer home or database')
    .action(restore);
  define(
    program,
    'relocate <url>',
    "point this home at the workspace's new address; `up` then runs only the host",
    'relocate https://chat.example.com',
  ).action(relocate);
}
