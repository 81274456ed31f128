import { type Command, Option } from 'commander';
import { Home } from '../../home/home.ts';
import { findActingAgent } from '../../home/identity.ts';
import type { Actor } from '../../mcp/tool.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { type Harness, harnessNames } from '../../protocol/terminal-chats.ts';
import { define } from '../help.ts';
import { findActingChat, openHostSession, openSession } from '../session.ts';

/** With `harness`, the tools never fall back to acting as the person, even if the chat cannot be found. */
function findActor(home: Home, harness: Harness | undefined, key: string | undefined): Actor {
  const chat = findActingChat(home, { key, harness, byDescent: true });
  if (chat) return { ...openHostSession(chat), chat };
  if (!harness) return openSession();
  const fix = 'Ask the user to run `wilco doctor`: Wilco may not be running, or its hooks may be missing.';
  throw new WilcoError('not_found', `This chat has not joined Wilco, or has left. ${fix}`);
}

async function mcp({ harness }: { harness?: Harness }): Promise<void> {
  const home = new Home();
  const agentSession = findActingAgent(home) && openSession();
  const { serveTools } = await import('../../mcp/server.ts');
  await serveTools((key) => agentSession ?? findActor(home, harness, key), !agentSession);
}

export function register(program: Command): void {
  define(program, 'mcp', "run Wilco's MCP server on standard input and output", 'mcp')
    .addOption(
      new Option('--harness <name>', 'act only as the calling terminal chat of this harness').choices(harnessNames),
    )
    .action(mcp);
}
