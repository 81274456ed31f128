// Runs a command about a task's branch. The caller has checked that the host's owner signed it.
import { autoPushRequestSchema, discardRequestSchema, landRequestSchema } from '../../protocol/tasks.ts';
import type { PullRequests } from '../pull-requests/pull-requests.ts';
import type { Tasks } from '../tasks/tasks.ts';
import type { Command } from '../trust/verify.ts';
import { parseArguments } from './host-commands.ts';

/** Undefined if the command is about something else. */
export function runTaskCommand(
  tasks: Tasks,
  pullRequests: PullRequests,
  command: Command,
): Promise<unknown> | undefined {
  switch (command.action) {
    case 'land':
      return pullRequests
        .land(parseArguments(command, landRequestSchema))
        .then((refusal) => JSON.stringify({ refusal }));
    case 'auto_push':
      return pullRequests.setAutoPush(parseArguments(command, autoPushRequestSchema));
    case 'discard':
      // The relay has already recorded it, and gives the signed command with the task's status.
      return tasks.tidy(parseArguments(command, discardRequestSchema).task);
    default:
      return undefined;
  }
}
