import { text as readAll } from 'node:stream/consumers';
import type { Command } from 'commander';
import { readText } from '../../home/files.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { type Clock, shortId } from '../../protocol/explain.ts';
import { didYouMean } from '../../protocol/nearest.ts';
import { notifierKindSchema, notifierKinds } from '../../protocol/notifiers.ts';
import type { NotifierView } from '../../protocol/operations/notifiers.ts';
import { define } from '../help.ts';
import { option, refuse } from '../input.ts';
import { paint, show } from '../output.ts';
import { connect } from '../session.ts';
import { headings, localClock, table } from '../text/layout.ts';

interface AddOptions {
  withText?: boolean;
  allowPrivate?: boolean;
  /** The token that was in the file. */
  tokenFile?: string;
}

const label = ({ id, kind, origin }: NotifierView): string => `${kind} notifier ${shortId(id)} (${origin})`;

async function add(typed: string, address: string, { tokenFile: token, ...options }: AddOptions): Promise<void> {
  const kind = notifierKindSchema.safeParse(typed.toLowerCase()).data;
  if (!kind) throw refuse(`A notifier is one of ${notifierKinds.join(', ')}.${didYouMean(typed, notifierKinds)}`);
  const url = (address === '-' ? await readAll(process.stdin) : address).trim();
  show(await connect().call('notifiers.add', { kind, url, token, ...options }), (added) => [
    `Added the ${label(added)}. Try it: \`wilco notify test ${shortId(added.id)}\`.`,
    ...(added.secret ? [`Its pushes are signed with ${added.secret}`] : []),
  ]);
}

function standing({ error, sentAt, waiting }: NotifierView, clock: Clock): string {
  if (error) return paint('red', `failed at ${clock.format(error.at)}, ${waiting} waiting: ${error.text}`);
  return sentAt === null ? 'nothing sent yet' : `last sent at ${clock.format(sentAt)}`;
}

async function list(): Promise<void> {
  const wilco = connect();
  show(await wilco.call('notifiers.list', {}), (all) => {
    if (all.length === 0) return 'You have no notifier. Add one: `wilco notify add ntfy https://ntfy.sh/TOPIC`.';
    const clock = localClock(wilco.now());
    return table([
      headings('ID', 'KIND', 'TO', 'TEXT', 'STATE'),
      ...all.map((it) => [shortId(it.id), it.kind, it.origin, it.withText ? 'yes' : 'no', standing(it, clock)]),
    ]);
  });
}

async function test(id: string | undefined): Promise<void> {
  const wilco = connect();
  const ids = id === undefined ? (await wilco.call('notifiers.list', {})).map((it) => it.id) : [id];
  if (ids.length === 0) throw refuse('You have no notifier. `wilco notify add --help` shows how to add one.');
  const tried = await Promise.all(ids.map((each) => wilco.call('notifiers.test', { id: each })));
  const failures = tried.flatMap((it) => (it.error ? [`The ${label(it)} failed: ${it.error.text}`] : []));
  if (failures.length > 0) throw new WilcoError('network_error', failures.join('\n'));
  show(tried, (all) => all.map((it) => `The ${label(it)} took the push.`));
}

async function remove(id: string): Promise<void> {
  show(await connect().call('notifiers.remove', { id }), (gone) => `Removed the ${label(gone)}.`);
}

async function allow(url: string, { revoke = false }: { revoke?: boolean }): Promise<void> {
  show(
    await connect().call('notifiers.allow', { url, allowed: !revoke }),
    ({ origins }) => `Private addresses that everyone's notifiers may reach: ${origins.join(', ') || 'none'}.`,
  );
}

export function register(program: Command): void {
  const first = 'notify add ntfy https://ntfy.sh/TOPIC';
  const notify = define(program, 'notify', 'have bad news pushed to my phone or chat', first, 'notify test');
  define(notify, 'add <kind> <url>', `add one: ${notifierKinds.join(', ')}`, first, 'notify add slack - < url.txt')
    .option('--with-text', 'send the text of the message too')
    .option('--allow-private', "the address may be private or loopback (for the workspace's owner)")
    .option(
      '--token-file <file>',
      "a file with ntfy's access token",
      option('--token-file', (path) => readText(path).trim()),
    )
    .action(add);
  define(notify, 'list', 'show mine, and whether each works', 'notify list').action(list);
  define(notify, 'test [id]', 'send a push now, to one or to all of mine', 'notify test', 'notify test ntfy').action(
    test,
  );
  define(notify, 'remove <id>', 'remove one', 'notify remove 3fa2b1c4').action(remove);
  define(notify, 'allow <url>', "let everyone's notifiers reach a private address", 'notify allow http://ntfy.lan:8080')
    .option('--revoke', 'take that back')
    .action(allow);
}
