import type { Command } from 'commander';
import type { HeldKey } from '../../admin/backup/home-files.ts';
import type { Tally } from '../../admin/backup/tally.ts';
import { expandPath, Home } from '../../home/home.ts';
import { readSettings } from '../../home/settings.ts';
import { httpUrl } from '../../protocol/links.ts';
import { define } from '../help.ts';
import { show, warn } from '../output.ts';

const list = new Intl.ListFormat('en');
const count = (n: number, one: string, many = `${one}s`): string => `${n.toLocaleString('en')} ${n === 1 ? one : many}`;

const contents = ({ messages, deliveries, files }: Tally): string =>
  list.format([count(messages, 'message'), count(deliveries, 'delivery', 'deliveries'), count(files, 'file')]);

function holders(keys: HeldKey[]): string {
  const words = { workspace: 'the workspace', identity: 'you', host: 'this host' };
  const chats = keys.filter(({ type }) => type === 'chat').length;
  const others = keys.flatMap(({ type, name }) => (type === 'chat' ? [] : type === 'agent' ? `@${name}` : words[type]));
  return list.format([...others, ...(chats > 0 ? [count(chats, 'terminal chat')] : [])]);
}

async function backup(file: string, { force }: { force?: boolean }): Promise<void> {
  const { backUp } = await import('../../admin/backup/backup.ts');
  const home = new Home();
  // An interrupted backup takes its draft away with it.
  const interrupt = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interrupt.abort());
  const { database } = readSettings(home);
  show(await backUp(home, file, { database, force, signal: interrupt.signal }), (saved) => [
    `Saved ${contents(saved)} to ${saved.file}.`,
    `  It holds the secret keys of ${holders(saved.keys)}.`,
    "  It is not encrypted, and has the agents' variables and the notifiers' secrets too. Keep it as you would a password.",
  ]);
}

async function restore(file: string, { agents }: { agents?: boolean }): Promise<void> {
  const admin = await import('../../admin/backup/restore.ts');
  const home = new Home();
  const restored = await admin.restore(home, expandPath(file), { database: readSettings(home).database, agents });
  const staying = (names: string[], machine: string): string =>
    `  Left out, so as not to run twice: ${list.format(names.map((name) => `@${name}`))}. Run \`wilco relocate URL\` in the old home, on ${machine}. If that is gone, restore into another empty home with --agents.`;
  show(restored, ({ takenAt, machine, keys, agentsLeft }) => [
    `Restored ${contents(restored)}, as of ${new Date(takenAt).toISOString().slice(0, 16).replace('T', ' ')} UTC.`,
    `  This home has the secret keys of ${holders(keys)}.`,
    ...(agentsLeft.length > 0 ? [staying(agentsLeft, machine)] : []),
    '  Links are void, and work that was open is held until `wilco retry ID`, since it may have been done since.',
    '  `wilco up` starts it.',
  ]);
  if (process.env.WILCO_DATABASE)
    warn(`WILCO_DATABASE is not remembered. Put it in ${home.path('config.yaml')}, as \`database\`.`);
}

async function relocate(url: string): Promise<void> {
  const admin = await import('../../admin/relocate.ts');
  const home = new Home();
  const moved = await admin.relocate(home, httpUrl(url), readSettings(home).database);
  show(moved, ({ hadRelay }) => [
    `This home now uses ${moved.url}, which has proved that it holds the workspace's key.`,
    `  \`wilco up\` runs its host${hadRelay ? ', and no relay any more. The old database and keys/relay.key are left as they are' : ''}.`,
  ]);
  if (moved.messagesLeft === null)
    warn(`The old database may have messages that the new relay lacks, and cannot be read: ${moved.unreadable}`);
  else if (moved.messagesLeft > 0)
    warn(`The new relay lacks ${count(moved.messagesLeft, 'message')} that the old one took after the backup.`);
}

export function register(program: Command): void {
  define(program, 'backup <file>', "save the workspace and this home's keys, running or not", 'backup monday.wilco')
    .option('--force', 'replace an earlier backup of that name')
    .action(backup);
  define(
    program,
    'restore <file>',
    'make an empty home and database the workspace in a backup',
    'restore monday.wilco',
    'restore monday.wilco --agents',
  )
    .option('--agents', 'bring the host and its agents too (default: if their old home was here, and is gone)')
    .option('--no-agents', 'leave them in their old home')
    .action(restore);
  define(
    program,
    'relocate <url>',
    'point this home at the same workspace elsewhere; `up` then runs only the host',
    'relocate https://chat.example.com',
  ).action(relocate);
}
