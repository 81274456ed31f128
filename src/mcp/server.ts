// Wilco's tools, by MCP on standard input and output. The SDK turns what a tool throws into a tool error.

import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import manifest from '../../package.json' with { type: 'json' };
import { SECOND } from '../protocol/time.ts';
import { agents } from './agents.ts';
import { chatTools } from './chats.ts';
import { fileTools } from './files.ts';
import { following } from './following.ts';
import { leases } from './leases.ts';
import { memoryTools } from './memory.ts';
import { readers } from './reading.ts';
import { talking } from './talking.ts';
import type { Actor, Tool } from './tool.ts';
import { workflows } from './workflows.ts';

export const tools: Record<string, Tool> = {
  ...talking,
  ...following,
  ...readers,
  ...fileTools,
  ...memoryTools,
  ...leases,
  ...agents,
  ...workflows,
};

/** Without this Claude hides a tool until the model searches for it. */
const ALWAYS_LOADED = { 'anthropic/alwaysLoad': true };
/** How long calls that are under way have, once the client has gone. */
const LINGER = 2 * SECOND;

/** `actorOf` is asked at each call, since a chat may join after its tools have started. `key` is a harness key. */
export async function serveTools(actorOf: (key: string | undefined) => Actor, forChats: boolean): Promise<void> {
  const server = new McpServer({ name: 'wilco', version: manifest.version });
  const served: Record<string, Tool> = forChats ? { ...chatTools, ...tools } : tools;
  for (const [name, { description, input, readOnly = false, run }] of Object.entries(served)) {
    server.registerTool(
      name,
      { description, inputSchema: input, annotations: { readOnlyHint: readOnly }, _meta: ALWAYS_LOADED },
      async (given, { _meta }) => {
        const actor = actorOf(typeof _meta?.threadId === 'string' ? _meta.threadId : undefined);
        const result = await run(given, actor);
        const text = result.filter((it) => typeof it === 'string').join('\n');
        return { content: [{ type: 'text', text }, ...result.filter((it) => typeof it !== 'string')] };
      },
    );
  }
  // A runtime may put this process in a group of its own, where only the end of its input reaches it.
  process.stdin.once('end', () => setTimeout(() => process.exit(), LINGER).unref());
  await server.connect(new StdioServerTransport());
}
