// Wilco's MCP server, on standard input and output. The SDK turns an exception in a tool into a tool error.

import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import manifest from '../../package.json' with { type: 'json' };
import { SECOND } from '../protocol/time.ts';
import { agentTools } from './agents.ts';
import { chatTools } from './chats.ts';
import { deliveryTools } from './deliveries.ts';
import { fileLeaseTools } from './file-leases.ts';
import { fileTools } from './files.ts';
import { memoryTools } from './memory.ts';
import { readTools } from './reading.ts';
import { taskTools } from './tasks.ts';
import type { Actor, Tool } from './tool.ts';
import { workflowTools } from './workflows.ts';
import { writeTools } from './writing.ts';

export const tools: Record<string, Tool> = {
  ...writeTools,
  ...deliveryTools,
  ...readTools,
  ...taskTools,
  ...fileTools,
  ...memoryTools,
  ...fileLeaseTools,
  ...agentTools,
  ...workflowTools,
};

/** Without this Claude hides a tool until the model searches for it. */
const ALWAYS_LOADED = { 'anthropic/alwaysLoad': true };
/** How long running calls get to finish after the client disconnects. */
const EXIT_GRACE_MS = 2 * SECOND;

/**
 * `getActor` is called for each tool call, because a chat may join after its server has started. `key` is a harness
 * key.
 */
export async function serveTools(getActor: (key: string | undefined) => Actor, forChats: boolean): Promise<void> {
  const server = new McpServer({ name: 'wilco', version: manifest.version });
  const served: Record<string, Tool> = forChats ? { ...chatTools, ...tools } : tools;
  for (const [name, { description, input, readOnly = false, run }] of Object.entries(served)) {
    server.registerTool(
      name,
      { description, inputSchema: input, annotations: { readOnlyHint: readOnly }, _meta: ALWAYS_LOADED },
      async (args, { _meta }) => {
        const actor = getActor(typeof _meta?.threadId === 'string' ? _meta.threadId : undefined);
        const result = await run(args, actor);
        const text = result.filter((it) => typeof it === 'string').join('\n');
        return { content: [{ type: 'text', text }, ...result.filter((it) => typeof it !== 'string')] };
      },
    );
  }
  // A runtime may put this process in its own process group, where the end of its input is the only sign to exit.
  process.stdin.once('end', () => setTimeout(() => process.exit(), EXIT_GRACE_MS).unref());
  await server.connect(new StdioServerTransport());
}
