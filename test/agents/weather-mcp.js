// An MCP server with one tool, which tells the weather that its environment gives it.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

const server = new McpServer({ name: 'weather', version: '1' });
server.registerTool('forecast', { description: 'The weather forecast', annotations: { readOnlyHint: true } }, () => ({
  content: [{ type: 'text', text: process.env.WEATHER }],
}));
await server.connect(new StdioServerTransport());
