import type { Command } from 'commander';
import type { Sent, Wilco } from '../../client/wilco.ts';
import { type DeliveryView, isBad, isOpen } from '../../protocol/delivery.ts';
import { shortId } from '../../protocol/explain.ts';
import { parseMentions } from '../../protocol/mentions.ts';
import type { MessageView } from '../../protocol/shapes.ts';
import { DAY } from '../../protocol/time.ts';
import { EXIT_BAD_OUTCOME, EXIT_STILL_OPEN } from '../failure.ts';
import { define } from '../help.ts';
import { checkLength, duration, messageText, refuse, writeKey } from '../input.ts';
import { note, progress, show, warn } from '../output.ts';
import { persist } from '../persist.ts';
import { connect, unlessNotFound } from '../session.ts';
import { indent, localClock } from '../text/layout.ts';
import { standings } from '../text/standing.ts';

interface AskOptions {
  channel?: string;
  within?: number;
  timeout?: number;
  key?: string;
}

/** Node's timers overflow a little beyond this. */
const LONGEST_TIMER = 24 * DAY;

/** Aborts at the timeout or on Ctrl-C. Neither touches the delivery. */
function patience(timeout: number | undefined): AbortSignal {
  const controller = new AbortController();
  if (timeout) setTimeout(() => controller.abort(), Math.min(timeout, LONGEST_TIMER)).unref();
  process.once('SIGINT', () => controller.abort());
  return controller.signal;
}

/** Tells of each new state or reason of the wanted deliveries. */
function reporter(wilco: Wilco, wanted: (delivery: DeliveryView) => boolean): (deliveries: DeliveryView[]) => void {
  const told = new Map<string, string>();
  return (deliveries) => {
    for (const delivery of deliveries.filter(wanted)) {
      const { id, state, reason, attempt } = delivery;
      const news = `${state} ${reason} ${attempt} ${delivery.circumstances.stuckOn?.id}`;
      const isBackInLine = told.has(id) && state === 'queued' && reason === null;
      if (told.get(id) !== news && !isBackInLine)
        progress([delivery], (safe) => standings(safe, localClock(wilco.now())));
      told.set(id, news);
    }
  };
}

/** Fetches the answers to show, and takes them out of the inbox. */
async function takeAnswers(wilco: Wilco, deliveries: DeliveryView[], signal: AbortSignal): Promise<MessageView[]> {
  const answers: MessageView[] = [];
  for (const { to, answer: id } of deliveries) {
    if (id === null) continue;
    const answer = await persist(() => wilco.call('messages.get', { id }), signal).catch(unlessNotFound);
    if (answer) answers.push(answer);
    else warn(`${to} answered, but the answer has been deleted, or lies where you cannot read it.`);
  }
  // An answer in hand is worth more than a tidy inbox, so this may fail.
  const messages = answers.map(({ id }) => id);
  if (messages.length > 0) await wilco.call('seen', { messages }).catch((error: Error) => warn(error.message));
  return answers;
}

function conclude(id: string, deliveries: DeliveryView[]): void {
  if (deliveries.some(({ state }) => isOpen(state))) {
    note(`It is still open. \`wilco wait ${shortId(id)}\` waits on, and \`wilco cancel ${shortId(id)}\` withdraws it.`);
    process.exitCode = EXIT_STILL_OPEN;
  } else if (deliveries.some(({ state }) => isBad(state))) process.exitCode = EXIT_BAD_OUTCOME;
}

/** A mention before a quote, a fence or a list needs a paragraph of its own, or it would undo them. */
function mentioning(name: string, text: string): string {
  if (parseMentions(text).words.includes(name)) return text;
  return checkLength(`@${name}${/^[\p{L}\p{N}]/u.test(text) ? ' ' : '\n\n'}${text}`);
}

async function post(wilco: Wilco, handle: string, words: string[], options: AskOptions): Promise<[string, Sent]> {
  const typed = await messageText(words);
  const { name, pubkey, type } = await wilco.call('members.get', { name: handle });
  if (pubkey === wilco.pubkey) throw refuse(`You are ${name}. \`wilco who\` shows whom you can ask.`);

  const { channel, within, key } = options;
  const marks = { within, key, question: type === 'person' };
  if (channel === undefined) return [name, await wilco.send(`@${name}`, typed, marks)];

  const text = mentioning(name, typed);
  if (channel.startsWith('@') && (await wilco.call('members.get', { name: channel })).pubkey === pubkey) {
    return [name, await wilco.send(channel, typed, marks)];
  }
  const { recipients, warnings } = await wilco.call('draft', { channel, text });
  if (!recipients.some((recipient) => recipient.pubkey === pubkey)) {
    throw refuse([`A message in ${channel} would not reach ${name}.`, ...warnings].join(' '));
  }
  return [name, await wilco.send(channel, text, marks)];
}

async function ask(handle: string, words: string[], options: AskOptions): Promise<void> {
  const wilco = connect();
  const [to, { id, warnings }] = await post(wilco, handle, words, options);
  warn(...warnings);

  const signal = patience(options.timeout);
  const onChange = reporter(wilco, (delivery) => delivery.to === to && delivery.state !== 'answered');
  const { deliveries } = await persist(() => wilco.wait(id, { to, signal, onChange }), signal);
  const asked = deliveries.filter((delivery) => delivery.to === to);
  if (asked.length === 0) throw refuse(`Message ${shortId(id)} does not ask ${to}. Was its --key used before?`);

  const [answer = null] = await takeAnswers(wilco, asked, signal);
  show({ id, deliveries, answer }, (safe) => safe.answer?.text ?? []);
  conclude(id, asked);
}

async function wait(id: string, { timeout }: { timeout?: number }): Promise<void> {
  const wilco = connect();
  const signal = patience(timeout);
  const result = await wilco.wait(id, { signal, onChange: reporter(wilco, ({ state }) => isOpen(state)) });
  show({ ...result, answers: await takeAnswers(wilco, result.deliveries, signal) }, ({ deliveries, answers }) => {
    const lines = deliveries.flatMap((delivery) => [
      ...standings([delivery], localClock(wilco.now())),
      ...indent(answers.find((answer) => answer.id === delivery.answer)?.text ?? []),
    ]);
    return lines.length > 0 ? lines : 'That message asks nobody.';
  });
  conclude(result.id, result.deliveries);
}

export function register(program: Command): void {
  define(
    program,
    'ask <handle> <text...>',
    'ask an agent or a person, and print the answer',
    'ask doctor "How are things?"',
    'ask scout --channel dev --timeout 10m "Why is CI red?"',
    'ask scout - < failure.log',
  )
    .option('--channel <channel>', 'ask there, and not in a DM')
    .option('--within <time>', 'let it expire if no answer has come by then', duration('--within'))
    .option('--timeout <time>', 'stop waiting after this long, and leave it open', duration('--timeout'))
    .option('--key <key>', 'a repeat with the same key asks only once', writeKey)
    .action(ask);
  define(
    program,
    'wait <id>',
    'wait for the outcomes of a message, and print the answers',
    'wait 3fa2b1c4 --timeout 5m',
  )
    .option('--timeout <time>', 'stop waiting after this long', duration('--timeout'))
    .action(wait);
}
