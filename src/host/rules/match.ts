// Which requests a rule allows, and which rule "always" saves for a request.
import { WilcoError } from '../../protocol/errors.ts';
import { coversConnection, parseHostPattern } from '../../protocol/network-hosts.ts';
import { type ApprovalKind, exactRule, MCP_TOOL_NAME, type Rule } from '../../protocol/rules.ts';
import { canRunAnything, isDestructive } from './programs.ts';
import { wordsOf } from './simple-command.ts';

/** A call that needs the owner's approval. */
export interface ApprovalRequest {
  kind: ApprovalKind;
  /** All that the call would do, as the owner is shown it. */
  command: string;
  directory: string;
  /** The shell line, the host, or the MCP tool's name. Left out if the call has other options, so only its exact text matches. */
  subject?: string;
  outsideSandbox?: true;
}

function startsWithWords(line: string, prefix: string): boolean {
  const [words, wanted] = [wordsOf(line), wordsOf(prefix)];
  if (!words || !wanted) return false;
  return wanted.every((word, index) => word === words[index]);
}

export function allows(rule: Rule, { kind, command, subject, outsideSandbox }: ApprovalRequest): boolean {
  if (rule.kind === 'exact') return rule.pattern === command;
  if (rule.kind !== kind || subject === undefined || (outsideSandbox && !rule.outsideSandbox)) return false;
  if (kind === 'network') return coversConnection(rule.pattern, subject);
  return kind === 'tool' ? rule.pattern === subject : startsWithWords(subject, rule.pattern);
}

/** A prefix is always the whole command that was shown. */
export function ruleFor({ kind, command, subject, outsideSandbox }: ApprovalRequest): Rule {
  if (subject === undefined) return exactRule(command);
  if (kind !== 'command') return { kind, pattern: subject };
  const words = wordsOf(subject);
  if (!words || canRunAnything(words) || isDestructive(words)) return exactRule(command);
  return { kind, pattern: subject.trim(), ...(outsideSandbox && { outsideSandbox }) };
}

/** The rule to save for one that the owner wrote. A line that cannot be a prefix is matched whole. */
export function checkWrittenRule(rule: Rule): Rule {
  const { kind, pattern } = rule;
  if (pattern.trim() === '')
    throw new WilcoError('user_error', "The rule is empty. Give a command, a host or a tool's name.");
  if (kind === 'exact') return exactRule(pattern);
  if (kind === 'network') return { kind, pattern: parseHostPattern(pattern) };
  if (kind === 'tool') {
    if (MCP_TOOL_NAME.test(pattern)) return { kind, pattern };
    throw new WilcoError('user_error', "That is not an MCP tool's name. Write it as mcp__SERVER__TOOL.");
  }
  const words = wordsOf(pattern.trim());
  if (!words) return exactRule(pattern);
  if (!canRunAnything(words)) return { ...rule, pattern: pattern.trim() };
  throw new WilcoError(
    'user_error',
    'A command that starts with those words could run anything. Name the script or the subcommand too, or add --exact to allow only that text.',
  );
}
