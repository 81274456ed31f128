// Rules: what an agent may do without asking its owner. The host stores and applies them.
import { z } from 'zod';
import { digest, hex64 } from './event.ts';

export const approvalKindSchema = z.enum(['command', 'network', 'tool']);
export type ApprovalKind = z.infer<typeof approvalKindSchema>;

/** A rule of an approval's kind matches many requests of that kind. An `exact` rule matches one request's whole text. */
export const ruleSchema = z.object({
  kind: z.enum([...approvalKindSchema.options, 'exact']),
  pattern: z.string().describe("A command's first words, a host, a tool's name, or a request's whole text."),
  outsideSandbox: z.literal(true).optional().describe("Whether the command may leave the runtime's own sandbox."),
});
export type Rule = z.infer<typeof ruleSchema>;

export const ruleViewSchema = z.object({ id: hex64, ...ruleSchema.shape, isCut: z.literal(true).optional() });
export type RuleView = z.infer<typeof ruleViewSchema>;

/** A host's reply has a size limit, so a long list comes in pages. `next` is the offset of the next one. */
export const rulesPageSchema = z.object({ rules: z.array(ruleViewSchema), next: z.int().nullable() });
export type RulesPage = z.infer<typeof rulesPageSchema>;

/** The longest line that is matched by its first words, and the most of a pattern that is listed. */
export const MAX_PATTERN_LENGTH = 10_000;

export const MCP_TOOL_NAME = /^mcp__[\w.-]+__[\w.-]+$/;

export const exactRule = (text: string): Rule => ({ kind: 'exact', pattern: text });

export const ruleId = ({ kind, pattern, outsideSandbox }: Rule): string =>
  digest(JSON.stringify([kind, pattern, outsideSandbox ?? false]));

/** Goes before `describeRuleScope`: an agent may run a command, or make a connection. */
export const verbOfRule = ({ kind }: Rule): string => (kind === 'network' ? 'make' : 'run');

const SCRIPT_NAME = /\.(sh|bash|zsh|py|rb|pl|php|[cm]?[jt]s|exe|bat|cmd|ps1|jar|bin|out|phar)$/i;
const HOST_NAME = /^(\*\.)?([a-z\d-]+\.)+[a-z][a-z\d-]+$/i;
const ADDRESS = /^https?:\/\/\S+$|^\*\.\S+$|^[\w.-]+:\d+$|^\[[\da-f:.]+\](:\d+)?$|^\d+(\.\d+){3}$|^localhost$/i;

/** The kind of rule that a person means. `deploy.sh` is a script, so a host with such a name needs `https://`. */
export function kindOfWrittenRule(text: string): ApprovalKind {
  if (MCP_TOOL_NAME.test(text)) return 'tool';
  const name = text.trim().replace(/\/$/, '');
  return ADDRESS.test(name) || (HOST_NAME.test(name) && !SCRIPT_NAME.test(name)) ? 'network' : 'command';
}

/** What a rule allows, as words that lead up to its pattern. */
export function describeRuleScope({ kind, outsideSandbox }: Rule): string {
  if (kind === 'exact') return 'exactly';
  if (kind === 'tool') return 'any call of the tool';
  if (kind === 'network') return 'any connection to';
  return `any single command${outsideSandbox ? ", even outside the runtime's sandbox," : ''} that starts with`;
}
