import type { Command } from 'commander';
import { retry } from '../../client/control.ts';
import type { Wilco } from '../../client/wilco.ts';
import { type Clock, shortId } from '../../protocol/explain.ts';
import { limits } from '../../protocol/limits.ts';
import type { Output } from '../../protocol/operations/index.ts';
import { formatSpan } from '../../protocol/time.ts';
import { define } from '../help.ts';
import { integerParser } from '../input.ts';
import { paint, show } from '../output.ts';
import { connect } from '../session.ts';
import { handleOf } from '../task-lookup.ts';
import { formatAgentStatus } from '../text/agents.ts';
import { approvalLines } from '../text/approvals.ts';
import { deliveryListLines, deliveryStatusLines, fixLines } from '../text/delivery-status.ts';
import { excerpt, indent, localClock, pluralize } from '../text/layout.ts';
import { channelLabels } from '../text/messages.ts';
import { questionSummaryLines } from '../text/questions.ts';
import { waitingTaskLines } from '../text/tasks.ts';
import { failedWorkflowLines } from '../text/workflows.ts';

function inboxLines(
  { deliveries, escalations, agents, workflows }: Output<'inbox'>,
  channelNames: Map<string, string>,
  clock: Clock,
): string[] {
  const waiting = deliveries.flatMap(({ message, from, text, createdAt, channel }) => [
    `${paint('dim', shortId(message))}  ${paint('bold', from)} in ${channelNames.get(channel) ?? channel}, ${formatSpan(clock.now - createdAt)} ago`,
    ...indent(excerpt(text, 200)),
  ]);
  const stuck = escalations.flatMap(({ agent, count, since, deliveries: oldest }) => [
    paint('yellow', `@${agent} has ${pluralize(count, 'delivery', 'deliveries')} stuck since ${clock.format(since)}`),
    ...indent([
      ...deliveryListLines(oldest, clock),
      ...new Set(oldest.flatMap((delivery) => fixLines(delivery, clock))),
    ]),
  ]);
  const advice = paint('dim', 'Answer with `wilco send CHANNEL --reply-to ID TEXT`, or close one with `wilco ack ID`.');
  const failedAgents = agents.flatMap((agent) => [
    `${paint('bold', `@${agent.name}`)} is ${formatAgentStatus(agent)}. Run \`wilco agents restart ${agent.name}\` to restart it.`,
    ...indent(agent.lastError?.text ?? []),
  ]);
  return [
    ...failedAgents,
    ...failedWorkflowLines(workflows),
    ...stuck,
    ...waiting,
    ...(waiting.length > 0 ? [advice] : []),
  ];
}

async function inbox(): Promise<void> {
  const wilco = connect();
  const [waiting, channels, viewer] = await Promise.all([
    wilco.call('inbox', {}),
    wilco.call('channels.list', {}),
    handleOf(wilco),
  ]);
  const clock = localClock(wilco.now());
  show(waiting, (all) => {
    const lines = [
      ...approvalLines(waiting.approvals, clock),
      ...questionSummaryLines(all.runtimeQuestions, clock),
      ...waitingTaskLines(all.tasks, viewer),
      ...inboxLines(all, channelLabels(channels), clock),
    ];
    return lines.length > 0 ? lines : 'Your inbox is empty.';
  });
}

async function sent({ limit }: { limit?: number }): Promise<void> {
  const wilco = connect();
  show(await wilco.call('sent', { limit }), ({ deliveries, pending, left }) => {
    if (deliveries.length === 0) return 'You have not asked anyone yet.';
    const counts = [`${pending} pending`, ...(left > 0 ? [`${left} to someone who has left`] : [])];
    return [...deliveryListLines(deliveries, localClock(wilco.now())), paint('dim', `${counts.join(', ')}.`)];
  });
}

function showDeliveries(wilco: Wilco, result: Output<'retry'>): void {
  show(result, ({ deliveries }) =>
    deliveries.length > 0
      ? deliveryStatusLines(deliveries, localClock(wilco.now()))
      : 'That message does not ask anyone.',
  );
}

const deliveryHandler =
  (verb: 'cancel' | 'resume' | 'ack') =>
  async (id: string): Promise<void> => {
    const wilco = connect();
    showDeliveries(wilco, await wilco.call(verb, { id }));
  };

async function retryDelivery(id: string, options: { to?: string; shown?: string }): Promise<void> {
  const wilco = connect();
  showDeliveries(wilco, await retry(wilco, id, options));
}

export function register(program: Command): void {
  define(program, 'inbox', 'show what needs your attention', 'inbox').action(inbox);
  define(program, 'sent', 'list what you have asked of others, open asks first', 'sent --limit 10')
    .option('--limit <n>', 'how many to show (default: 100)', integerParser('--limit', 1, limits.eventsPerFilter))
    .action(sent);
  define(
    program,
    'retry <id>',
    'retry a delivery that ended without an answer, or release a held one',
    'retry 3fa2b1c4',
    'retry 3fa2b1c4 --to builder',
  )
    .option('--to <handle>', 'send it to this agent instead')
    .option('--shown <digest>', 'run a declined ask that was edited, if its text still has this digest')
    .action(retryDelivery);
  define(program, 'cancel <id>', 'cancel a delivery and all the work that it started', 'cancel 3fa2b1c4').action(
    deliveryHandler('cancel'),
  );
  define(
    program,
    'resume <id>',
    'give a new budget to a chain of asks that has used up its budget',
    'resume 3fa2b1c4',
  ).action(deliveryHandler('resume'));
  define(program, 'ack <id>', 'close a delivery to you without answering', 'ack 3fa2b1c4').action(
    deliveryHandler('ack'),
  );
}
