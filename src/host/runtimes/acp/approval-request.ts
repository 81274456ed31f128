// Turns a tool call into a request for approval, with what rules may match: its shell line, or its MCP tool's name.
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { MCP_TOOL_NAME } from '../../../protocol/rules.ts';
import type { ApprovalRequest } from '../../rules/match.ts';
import { formatToolCall, readShellCall } from './format-tool-call.ts';
import type { Quirks } from './quirks.ts';

export interface CallContext {
  cwd: string;
  /** The names of the MCP servers that the owner gave the agent. */
  servers: string[];
  quirks: Quirks;
  /** In Wilco's sandbox, a runtime has none of its own. */
  isSandboxed?: boolean;
}

const toolName = (server: string, tool: string): string => `mcp__${server}__${tool}`;
const named = z.string().regex(MCP_TOOL_NAME);

/** How Claude, Gemini and Codex name an MCP tool. */
const mcpToolSchema = z.union([
  z.object({ name: named }).transform(({ name }) => name),
  z
    .object({ _meta: z.object({ claudeCode: z.object({ toolName: named }) }) })
    .transform(({ _meta }) => _meta.claudeCode.toolName),
  z
    .object({
      _meta: z.object({
        'gemini-cli': z.object({ mcp: z.object({ server_name: z.string(), tool_name: z.string() }) }),
      }),
    })
    .transform(({ _meta: { 'gemini-cli': meta } }) => toolName(meta.mcp.server_name, meta.mcp.tool_name)),
  z
    .object({
      _meta: z.object({ is_mcp_tool_call: z.literal(true) }),
      rawInput: z.object({ server: z.string(), tool: z.string() }),
    })
    .transform(({ rawInput }) => toolName(rawInput.server, rawInput.tool)),
]);

const gooseToolSchema = z.object({
  goose: z.object({ toolCall: z.object({ extensionName: z.string(), toolName: z.string() }) }),
});

/** Goose and OpenCode name their own tools as they name an MCP server's, so only the owner's servers count. */
function findOwnersTool({ _meta, kind, title }: ToolCallUpdate, { servers, quirks }: CallContext): string | undefined {
  const goose = gooseToolSchema.safeParse(_meta).data?.goose.toolCall;
  if (goose && servers.includes(goose.extensionName))
    return toolName(goose.extensionName, goose.toolName.replace(`${goose.extensionName}__`, ''));
  if (!quirks.namesToolInTitle || kind !== 'other' || !title) return undefined;
  const server = servers.find((name) => title.startsWith(`${name}_`));
  return server && toolName(server, title.slice(server.length + 1));
}

/**
 * A runtime's own tools get no subject. They ask because of their arguments, such as a path outside the directory, so
 * a rule for the whole tool would allow any path.
 */
export function toApprovalRequest(call: ToolCallUpdate, context: CallContext): ApprovalRequest {
  const { cwd, quirks } = context;
  const shown = { command: formatToolCall(call, cwd), directory: cwd };
  const shell = readShellCall(call, cwd);
  if (shell) {
    const subject = shell.directory === undefined && shell.options === undefined ? shell.line : undefined;
    const leavesSandbox = quirks.asksToLeaveSandbox && !context.isSandboxed;
    return { kind: 'command', ...shown, subject, ...(leavesSandbox && { outsideSandbox: true }) };
  }
  const tool = mcpToolSchema.safeParse(call).data ?? findOwnersTool(call, context);
  return { kind: 'tool', ...shown, subject: named.max(200).safeParse(tool).data };
}
