import { text as readAll } from 'node:stream/consumers';
import type { Command } from 'commander';
import { readText } from '../../home/files.ts';
import { didYouMean } from '../../protocol/did-you-mean.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { type Clock, shortId } from '../../protocol/explain.ts';
import { notifierKindSchema, notifierKinds } from '../../protocol/notifiers.ts';
import type { NotifierView } from '../../protocol/operations/notifiers.ts';
import { define } from '../help.ts';
import { optionParser, userError } from '../input.ts';
import { paint, show } from '../output.ts';
import { connect } from '../session.ts';
import { headings, localClock, table } from '../text/layout.ts';

interface AddOptions {
  withText?: boolean;
  allowPrivate?: boolean;
  /** The file's contents, not its path: the option's parser has already read it. */
  tokenFile?: string;
}

const describeNotifier = ({ id, kind, origin }: NotifierView): string => `${kind} notifier ${shortId(id)} (${origin})`;

async function add(kindName: string, address: string, { tokenFile: token, ...options }: AddOptions): Promise<void> {
  const kind = notifierKindSchema.safeParse(kindName.toLowerCase()).data;
  if (!kind)
    throw userError(
      `The kind of notifier must be one of ${notifierKinds.join(', ')}.${didYouMean(kindName, notifierKinds)}`,
    );
  const url = (address === '-' ? await readAll(process.stdin) : address).trim();
  show(await connect().call('notifiers.add', { kind, url, token, ...options }), (added) => [
    `Added the ${describeNotifier(added)}. Try it: \`wilco notify test ${shortId(added.id)}\`.`,
    ...(added.secret ? [`Its requests are signed with the secret ${added.secret}`] : []),
  ]);
}

function formatNotifierStatus({ error, sentAt, waiting }: NotifierView, clock: Clock): string {
  if (error) return paint('red', `failed at ${clock.format(error.at)}, ${waiting} waiting: ${error.text}`);
  return sentAt === null ? 'nothing sent yet' : `last sent at ${clock.format(sentAt)}`;
}

async function list(): Promise<void> {
  const wilco = connect();
  show(await wilco.call('notifiers.list', {}), (all) => {
    if (all.length === 0) return 'You have no notifiers. Add one with `wilco notify add ntfy https://ntfy.sh/TOPIC`.';
    const clock = localClock(wilco.now());
    return table([
      headings('ID', 'KIND', 'TO', 'TEXT', 'STATE'),
      ...all.map((it) => [
        shortId(it.id),
        it.kind,
        it.origin,
        it.withText ? 'yes' : 'no',
        formatNotifierStatus(it, clock),
      ]),
    ]);
  });
}

async function test(id: string | undefined): Promise<void> {
  const wilco = connect();
  const ids = id === undefined ? (await wilco.call('notifiers.list', {})).map((it) => it.id) : [id];
  if (ids.length === 0) throw userError('You have no notifiers. See `wilco notify add --help` to add one.');
  const results = await Promise.all(ids.map((each) => wilco.call('notifiers.test', { id: each })));
  const failures = results.flatMap((it) => (it.error ? [`The ${describeNotifier(it)} failed: ${it.error.text}`] : []));
  if (failures.length > 0) throw new WilcoError('network_error', failures.join('\n'));
  show(results, (all) => all.map((it) => `The ${describeNotifier(it)} accepted the test notification.`));
}

async function remove(id: string): Promise<void> {
  show(await connect().call('notifiers.remove', { id }), (removed) => `Removed the ${describeNotifier(removed)}.`);
}

async function allow(url: string, { revoke = false }: { revoke?: boolean }): Promise<void> {
  show(
    await connect().call('notifiers.allow', { url, allowed: !revoke }),
    ({ origins }) => `Private addresses that everyone's notifiers may reach: ${origins.join(', ') || 'none'}.`,
  );
}

export function register(program: Command): void {
  const addExample = 'notify add ntfy https://ntfy.sh/TOPIC';
  const notify = define(
    program,
    'notify',
    'get notified on your phone or in another app when something needs you',
    addExample,
    'notify test',
  );
  define(
    notify,
    'add <kind> <url>',
    `add a notifier: ${notifierKinds.join(', ')}`,
    addExample,
    'notify add slack - < url.txt',
  )
    .option('--with-text', "include the message's text in notifications")
    .option('--allow-private', "allow a private or loopback address (only for the workspace's owner)")
    .option(
      '--token-file <file>',
      "a file with ntfy's access token",
      optionParser('--token-file', (path) => readText(path).trim()),
    )
    .action(add);
  define(notify, 'list', 'list your notifiers, and whether each works', 'notify list').action(list);
  define(
    notify,
    'test [id]',
    'send a test notification to one of your notifiers, or to all',
    'notify test',
    'notify test ntfy',
  ).action(test);
  define(notify, 'remove <id>', 'remove a notifier', 'notify remove 3fa2b1c4').action(remove);
  define(notify, 'allow <url>', "let everyone's notifiers reach a private address", 'notify allow http://ntfy.lan:8080')
    .option('--revoke', 'stop allowing the address')
    .action(allow);
}
