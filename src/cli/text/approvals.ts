import { escapeControlCharacters } from '../../protocol/control.ts';
import { type Clock, shortId } from '../../protocol/explain.ts';
import type { ApprovalView } from '../../protocol/shapes.ts';
import { formatSpan } from '../../protocol/time.ts';
import { paint } from '../output.ts';
import { indent } from './layout.ts';

/** Pass the original requests, with control codes not stripped, so that each command is shown exactly. */
export const approvalLines = (waiting: ApprovalView[], clock: Clock): string[] => [
  ...waiting.flatMap(({ id, agent, command, since, deniedAt }) => [
    `${paint('dim', shortId(id))}  ${paint('bold', `@${agent}`)} has waited ${formatSpan(clock.now - since)} for your approval; unless you decide, the request is denied at ${clock.format(deniedAt)}`,
    ...indent(escapeControlCharacters(command)),
  ]),
  ...(waiting.length > 0 ? [paint('dim', 'Decide with `wilco approve ID [--always]` or `wilco deny ID`.')] : []),
];
