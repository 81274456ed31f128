// What each command does to an agent. Its signature, its signer's right to it and its age are checked already.

import { logsQuerySchema } from '../../home/agent-logs.ts';
import { ownerOf } from '../../home/agents.ts';
import { readDecision } from '../../protocol/control.ts';
import { firstIssue, WilcoError } from '../../protocol/errors.ts';
import { jsonOf } from '../../protocol/event.ts';
import { settingsSchema } from '../../protocol/hosting.ts';
import { ping } from '../supervision/ping.ts';
import type { Command } from '../trust/verify.ts';
import type { TurnQueue, TurnQueueParts } from '../turns/turn-queue.ts';

type Parts = Pick<TurnQueueParts, 'loadAgent' | 'records'>;

const DEFAULT_QUERY = '{"lines":100}';

async function start(queue: TurnQueue, { event, target, action }: Command, { loadAgent }: Parts): Promise<void> {
  const agent = loadAgent(target);
  if (queue.supervisor.stopped && event.pubkey !== ownerOf(agent)) {
    const fix = `Only they can start it again: \`wilco agents start ${agent.name}\`.`;
    throw new WilcoError('auth_error', `${agent.name}'s owner has stopped it. ${fix}`);
  }
  // Both are ordered at once, so that no turn begins between them.
  await Promise.all([action === 'restart' && queue.halt(), queue.supervisor.start({ afresh: true })]);
}

function decide({ jobs }: TurnQueue, { event, target, action }: Command, { records }: Parts): void {
  const decision = readDecision(event);
  const approvals = jobs.map((job) => job.approvals).find((it) => it.commandOf(decision) !== undefined);
  const command = approvals?.commandOf(decision);
  if (!approvals || command === undefined)
    throw new WilcoError('conflict', 'That request no longer waits. `wilco approvals` lists those that do.');
  approvals.settle(decision.request, action === 'approve' ? 'approved' : 'denied');

  if (action !== 'approve' || !decision.always) return;
  const rules = records.rules(target);
  if (!rules.write([...new Set([...(rules.read() ?? []), command])]))
    throw new WilcoError('error', "It is approved this once, but the rule cannot be saved. The host's log says why.");
}

function logs({ event, target }: Command, { loadAgent, records }: Parts): string {
  const query = jsonOf(logsQuerySchema).safeParse(event.content || DEFAULT_QUERY);
  if (query.success) return records.logs(loadAgent(target).name, query.data);
  throw new WilcoError('user_error', `The host cannot read which logs are wanted: ${firstIssue(query.error)}.`);
}

export async function carryOutForAgent(queue: TurnQueue, command: Command, parts: Parts): Promise<unknown> {
  switch (command.action) {
    case 'start':
    case 'restart':
      return start(queue, command, parts);
    case 'stop':
    case 'sleep':
      return queue.halt();
    case 'ping':
      return ping(parts.loadAgent(command.target).name, queue.supervisor);
    case 'logs':
      return logs(command, parts);
    case 'settings':
      return JSON.stringify(settingsSchema.parse(parts.loadAgent(command.target)));
    case 'approve':
    case 'deny':
      return decide(queue, command, parts);
    default:
      throw new WilcoError('user_error', `${command.action} is a command for a host, and not for an agent.`);
  }
}
