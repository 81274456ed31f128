// Runs commands on an agent. The caller has already checked each command's signature and age, and, except for an
// answer, its signer.

import { logsQuerySchema } from '../../home/agent-logs.ts';
import { maskedSettings } from '../../home/masked-settings.ts';
import { firstIssue, WilcoError } from '../../protocol/errors.ts';
import { jsonOf } from '../../protocol/event.ts';
import { ping } from '../supervision/ping.ts';
import type { Command } from '../trust/verify.ts';
import type { TurnQueue, TurnQueueDeps } from '../turns/turn-queue.ts';
import { answerQuestion } from './answer.ts';
import { addRule, decide, listRules, removeRule } from './rules.ts';

type Deps = Pick<TurnQueueDeps, 'loadAgent' | 'ownerKeys' | 'records'> & { afterHalt?(): Promise<void> };

const DEFAULT_QUERY = '{"lines":100}';

async function start(
  queue: TurnQueue,
  { event, target, action }: Command,
  { loadAgent, ownerKeys }: Deps,
): Promise<void> {
  const agent = loadAgent(target);
  if (queue.supervisor.stopped && event.pubkey !== ownerKeys().current) {
    const fix = `Only they can start it again: \`wilco agents start ${agent.name}\`.`;
    throw new WilcoError('auth_error', `${agent.name}'s owner has stopped it. ${fix}`);
  }
  // Both are queued together, so that no turn starts between them.
  await Promise.all([action === 'restart' && queue.halt(), queue.supervisor.start({ clearHold: true })]);
}

function readLogs({ event, target }: Command, { loadAgent, records }: Deps): string {
  const query = jsonOf(logsQuerySchema).safeParse(event.content || DEFAULT_QUERY);
  if (query.success) return records.logs(loadAgent(target).name, query.data);
  throw new WilcoError('user_error', `The host cannot read the log query: ${firstIssue(query.error)}.`);
}

export async function runAgentCommand(queue: TurnQueue, command: Command, deps: Deps): Promise<unknown> {
  switch (command.action) {
    case 'start':
    case 'restart':
      return start(queue, command, deps);
    case 'stop':
    case 'sleep':
      return queue.halt().then(deps.afterHalt);
    case 'ping':
      return ping(deps.loadAgent(command.target).name, queue.supervisor);
    case 'logs':
      return readLogs(command, deps);
    case 'settings':
      return JSON.stringify(maskedSettings(deps.loadAgent(command.target)));
    case 'commands':
      return JSON.stringify(await queue.supervisor.slashCommands());
    case 'approve':
    case 'deny':
      return decide(deps.records.rules(command.target), queue.jobs, command);
    case 'rules':
      return JSON.stringify(listRules(deps.records.rules(command.target), Number(command.event.content) || 0));
    case 'add_rule':
      return JSON.stringify(addRule(deps.records.rules(command.target), queue.jobs, command.event.content));
    case 'remove_rule':
      return removeRule(deps.records.rules(command.target), command.event.content);
    case 'answer':
      return answerQuestion(deps.loadAgent(command.target), deps.ownerKeys(), queue.jobs, command);
    default:
      throw new WilcoError('user_error', `${command.action} is a command for a host, not for an agent.`);
  }
}
