import type { Command } from 'commander';
import { define } from '../help.ts';
import { openSession } from '../session.ts';

async function mcp(): Promise<void> {
  const session = openSession();
  const { serveTools } = await import('../../mcp/server.ts');
  await serveTools(session);
}

export function register(program: Command): void {
  define(program, 'mcp', "serve Wilco's tools on standard input and output", 'mcp').action(mcp);
}
