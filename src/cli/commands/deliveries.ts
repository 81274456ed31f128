import type { Command } from 'commander';
import { retry } from '../../client/control.ts';
import type { Wilco } from '../../client/wilco.ts';
import { type Clock, shortId } from '../../protocol/explain.ts';
import { limits } from '../../protocol/limits.ts';
import type { Output } from '../../protocol/operations/index.ts';
import { formatSpan } from '../../protocol/time.ts';
import { define } from '../help.ts';
import { wholeNumber } from '../input.ts';
import { paint, show } from '../output.ts';
import { connect, unlessNotFound } from '../session.ts';
import { statusOf } from '../text/agents.ts';
import { approvalLines } from '../text/approvals.ts';
import { counted, excerpt, indent, localClock } from '../text/layout.ts';
import { channelLabels } from '../text/messages.ts';
import { listed, mendSentence, standings } from '../text/standing.ts';
import { story, withWords } from '../text/story.ts';
import { failureLines } from '../text/workflows.ts';

const NOBODY = 'This message asks nobody. To ask someone, write @handle outside code and quotes.';

async function why(id: string): Promise<void> {
  const wilco = connect();
  const told = await wilco.call('why', { id });
  const clock = localClock(told.now);
  const message = await wilco
    .call('messages.get', { id: told.deliveries[0]?.message ?? told.id })
    .catch(unlessNotFound);
  const worded = told.deliveries.map((delivery) => withWords(delivery, clock));
  show({ ...told, message: message ?? null, deliveries: worded }, ({ message, deliveries }) => {
    const heading = message ? [paint('dim', `${shortId(message.id)}  ${message.from}: ${excerpt(message.text)}`)] : [];
    const stories = deliveries.map((delivery) => story(delivery, clock).join('\n'));
    return [...heading, ...(stories.length > 0 ? stories : [NOBODY])].join('\n\n');
  });
}

function inboxLines(
  { deliveries, escalations, agents, workflows }: Output<'inbox'>,
  places: Map<string, string>,
  clock: Clock,
): string[] {
  const waiting = deliveries.flatMap(({ message, from, text, createdAt, channel }) => [
    `${paint('dim', shortId(message))}  ${paint('bold', from)} in ${places.get(channel) ?? channel}, ${formatSpan(clock.now - createdAt)} ago`,
    ...indent(excerpt(text, 200)),
  ]);
  const stuck = escalations.flatMap(({ agent, count, since, deliveries: oldest }) => [
    paint('yellow', `@${agent} has ${counted(count, 'delivery', 'deliveries')} stuck since ${clock.format(since)}`),
    ...indent([...listed(oldest, clock), ...new Set(oldest.flatMap((delivery) => mendSentence(delivery, clock)))]),
  ]);
  const advice = paint('dim', 'Answer with `wilco send CHANNEL --reply-to ID TEXT`, or close one with `wilco ack ID`.');
  const down = agents.flatMap((agent) => [
    `${paint('bold', `@${agent.name}`)} is ${statusOf(agent)}. \`wilco agents restart ${agent.name}\` tries it again.`,
    ...indent(agent.lastError?.text ?? []),
  ]);
  return [...down, ...failureLines(workflows), ...stuck, ...waiting, ...(waiting.length > 0 ? [advice] : [])];
}

async function inbox(): Promise<void> {
  const wilco = connect();
  const [waiting, channels] = await Promise.all([wilco.call('inbox', {}), wilco.call('channels.list', {})]);
  const clock = localClock(wilco.now());
  show(waiting, (all) => {
    const lines = [...approvalLines(waiting.approvals, clock), ...inboxLines(all, channelLabels(channels), clock)];
    return lines.length > 0 ? lines : 'Nothing waits for you.';
  });
}

async function sent({ limit }: { limit?: number }): Promise<void> {
  const wilco = connect();
  show(await wilco.call('sent', { limit }), ({ deliveries, pending, left }) => {
    if (deliveries.length === 0) return 'You have asked nobody yet.';
    const counts = [`${pending} pending`, ...(left > 0 ? [`${left} to someone who has left`] : [])];
    return [...listed(deliveries, localClock(wilco.now())), paint('dim', `${counts.join(', ')}.`)];
  });
}

function showStandings(wilco: Wilco, result: Output<'retry'>): void {
  show(result, ({ deliveries }) =>
    deliveries.length > 0 ? standings(deliveries, localClock(wilco.now())) : 'That message asks nobody.',
  );
}

const act =
  (verb: 'cancel' | 'resume' | 'ack') =>
  async (id: string): Promise<void> => {
    const wilco = connect();
    showStandings(wilco, await wilco.call(verb, { id }));
  };

async function again(id: string, { to }: { to?: string }): Promise<void> {
  const wilco = connect();
  showStandings(wilco, await retry(wilco, id, to));
}

export function register(program: Command): void {
  define(program, 'why <id>', "tell each recipient's story, and what to do next", 'why 3fa2b1c4').action(why);
  define(program, 'inbox', 'show what waits for me', 'inbox').action(inbox);
  define(program, 'sent', 'show what I have asked of others, open ones first', 'sent --limit 10')
    .option('--limit <n>', 'how many (default: 100)', wholeNumber('--limit', 1, limits.eventsPerFilter))
    .action(sent);
  define(
    program,
    'retry <id>',
    'reopen a bad outcome, or release a held delivery',
    'retry 3fa2b1c4',
    'retry 3fa2b1c4 --to builder',
  )
    .option('--to <handle>', 'hand it to this agent instead')
    .action(again);
  define(program, 'cancel <id>', 'cancel a delivery and all that it caused', 'cancel 3fa2b1c4').action(act('cancel'));
  define(program, 'resume <id>', 'give a chain that ran out of budget a new one', 'resume 3fa2b1c4').action(
    act('resume'),
  );
  define(program, 'ack <id>', 'close a delivery to me: seen, nothing to say', 'ack 3fa2b1c4').action(act('ack'));
}
