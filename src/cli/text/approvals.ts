import { type ApprovalView, CONNECTION_SCOPE, describeRequester } from '../../protocol/approvals.ts';
import { escapeControlCharacters } from '../../protocol/control.ts';
import { type Clock, shortId } from '../../protocol/explain.ts';
import { describeRuleScope, type Rule, type RuleView } from '../../protocol/rules.ts';
import { formatSpan } from '../../protocol/time.ts';
import { paint } from '../output.ts';
import { indent } from './layout.ts';

/** Pass the original rule, with control codes not stripped, so that its pattern is shown exactly. */
export const formatRule = (rule: Rule & Pick<RuleView, 'isCut'>): string =>
  `${describeRuleScope(rule)}${rule.kind === 'network' ? '' : ':'} ${escapeControlCharacters(rule.pattern)}${rule.isCut ? '…' : ''}`;

/** Each line of the request is marked, so that none can pass for a line of Wilco's. */
export function requestLines(approval: ApprovalView): string[] {
  const lines = approval.request?.split('\n') ?? [];
  return [`Asked by ${describeRequester(approval)}`, ...lines.map((line) => `> ${line}`)].map(escapeControlCharacters);
}

function wantLines({ kind, command, directory }: ApprovalView): string[] {
  const shown = escapeControlCharacters(command);
  const where = directory === null ? '' : `in ${escapeControlCharacters(directory)}`;
  if (kind !== 'network') return [`Wants to run${where && `, ${where}`}:`, ...indent(shown)];
  return [
    `Wants to connect to ${shown}${where && `, while working ${where}`}`,
    paint('dim', `Approving allows ${CONNECTION_SCOPE}`),
  ];
}

function detailLines(approval: ApprovalView): string[] {
  const { rule } = approval;
  return [
    ...requestLines(approval),
    ...wantLines(approval),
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
