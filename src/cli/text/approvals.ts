import { exactly } from '../../protocol/control.ts';
import { type Clock, shortId } from '../../protocol/explain.ts';
import type { ApprovalView } from '../../protocol/shapes.ts';
import { formatSpan } from '../../protocol/time.ts';
import { paint } from '../output.ts';
import { indent } from './layout.ts';

/** Takes the requests as they came, and not made plain. */
export const approvalLines = (waiting: ApprovalView[], clock: Clock): string[] => [
  ...waiting.flatMap(({ id, agent, command, since, deniedAt }) => [
    `${paint('dim', shortId(id))}  ${paint('bold', `@${agent}`)} has waited ${formatSpan(clock.now - since)} for your approval; with no decision it is denied at ${clock.format(deniedAt)}`,
    ...indent(exactly(command)),
  ]),
  ...(waiting.length > 0 ? [paint('dim', 'Decide with `wilco approve ID [--always]` or `wilco deny ID`.')] : []),
];
