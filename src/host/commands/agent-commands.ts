// Runs commands on an agent. The caller has already checked each command's signature and age, and, except for an
// answer, its signer.

import { logsQuerySchema } from '../../home/agent-logs.ts';
import { ownerOf } from '../../home/agents.ts';
import { maskedSettings } from '../../home/masked-settings.ts';
import { readDecision } from '../../protocol/control.ts';
import { firstIssue, WilcoError } from '../../protocol/errors.ts';
import { jsonOf } from '../../protocol/event.ts';
import { ping } from '../supervision/ping.ts';
import type { Command } from '../trust/verify.ts';
import type { TurnQueue, TurnQueueDeps } from '../turns/turn-queue.ts';
import { answerQuestion } from './answer.ts';

type Deps = Pick<TurnQueueDeps, 'loadAgent' | 'records'>;

const DEFAULT_QUERY = '{"lines":100}';

async function start(queue: TurnQueue, { event, target, action }: Command, { loadAgent }: Deps): Promise<void> {
  const agent = loadAgent(target);
  if (queue.supervisor.stopped && event.pubkey !== ownerOf(agent)) {
    const fix = `Only they can start it again: \`wilco agents start ${agent.name}\`.`;
    throw new WilcoError('auth_error', `${agent.name}'s owner has stopped it. ${fix}`);
  }
  // Both are queued together, so that no turn starts between them.
  await Promise.all([action === 'restart' && queue.halt(), queue.supervisor.start({ clearHold: true })]);
}

function decide({ jobs }: TurnQueue, { event, target, action }: Command, { records }: Deps): void {
  const decision = readDecision(event);
  const approvals = jobs.map((job) => job.approvals).find((it) => it.findCommand(decision) !== undefined);
  const command = approvals?.findCommand(decision);
  if (!approvals || command === undefined)
    throw new WilcoError(
      'conflict',
      'That request is no longer pending. Run `wilco approvals` to list the pending requests.',
    );
  approvals.decide(decision.request, action === 'approve' ? 'approved' : 'denied');

  if (action !== 'approve' || !decision.always) return;
  const rules = records.rules(target);
  if (!rules.write([...new Set([...(rules.read() ?? []), command])]))
    throw new WilcoError(
      'error',
      "The request is approved this once, but the rule could not be saved. See the host's log for the cause.",
    );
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
      return queue.halt();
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
      return decide(queue, command, deps);
    case 'answer':
      return answerQuestion(deps.loadAgent(command.target), queue.jobs, command.event);
    default:
      throw new WilcoError('user_error', `${command.action} is a command for a host, not for an agent.`);
  }
}
