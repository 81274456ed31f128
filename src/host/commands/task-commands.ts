// Lands or discards a task's branch. The caller has checked that the host's owner signed the command.
import { discardRequestSchema, landRequestSchema } from '../../protocol/tasks.ts';
import type { Tasks } from '../tasks/tasks.ts';
import type { Command } from '../trust/verify.ts';
import { parseArguments } from './host-commands.ts';

export const landTask = async (tasks: Tasks, command: Command): Promise<string> =>
  JSON.stringify({ refusal: await tasks.land(parseArguments(command, landRequestSchema)) });

/** The relay has already recorded it, and gives the signed command with the task's status. */
export const discardTask = (tasks: Tasks, command: Command): Promise<void> =>
  tasks.tidy(parseArguments(command, discardRequestSchema).task);
