import { type ApprovalView, describeRequester } from '../../protocol/approvals.ts';
import { escapeControlCharacters } from '../../protocol/control.ts';
import { type Clock, shortId } from '../../protocol/explain.ts';
import { describeRuleScope, type Rule, type RuleView } from '../../protocol/rules.ts';
import { formatSpan } from '../../protocol/time.ts';
import { paint } from '../output.ts';
import { indent } from './layout.ts';

/** Pass the original rule, with control codes not stripped, so that its pattern is shown exactly. */
export const formatRule = (rule: Rule & Pick<RuleView, 'isCut'>): string =>
  `${describeRuleScope(rule)}: ${escapeControlCharacters(rule.pattern)}${rule.isCut ? '…' : ''}`;

/** Each line of the request is marked, so that none can pass for a line of Wilco's. */
export function requestLines(approval: ApprovalView): string[] {
  const lines = approval.request?.split('\n') ?? [];
  return [`Asked by ${describeRequester(approval)}`, ...lines.map((line) => `> ${line}`)].map(escapeControlCharacters);
}

function detailLines(approval: ApprovalView): string[] {
  const { command, directory, rule } = approval;
  return [
    ...requestLines(approval),
    `Wants to run${directory === null ? '' : `, in ${escapeControlCharacters(directory)}`}:`,
    ...indent(escapeControlCharacters(command)),
    paint('dim', `--always allows ${rule.kind === 'exact' ? 'only this exact text' : formatRule(rule)}`),
  ];
}

/** Pass the original requests, with control codes not stripped, so that each command is shown exactly. */
export const approvalLines = (waiting: ApprovalView[], clock: Clock): string[] => [
  ...waiting.flatMap((approval) => {
    const { id, agent, since, deniedAt } = approval;
    return [
      `${paint('dim', shortId(id))}  ${paint('bold', `@${agent}`)} has waited ${formatSpan(clock.now - since)} for your approval; unless you decide, the request is denied at ${clock.format(deniedAt)}`,
      ...indent(detailLines(approval)),
    ];
  }),
  ...(waiting.length > 0 ? [paint('dim', 'Decide with `wilco approve ID [--always]` or `wilco deny ID`.')] : []),
];
