// An ACP server whose turns a test steers as they run. It starts the MCP server that each session is given, with no
// variables but those of the entry. Turn N takes its orders from `N-K.order`, and writes what came of each to `N-K.done`.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { agent, ndJsonStream } from '@agentclientprotocol/sdk';

const sessions = new Map();

function publish(name, value) {
  writeFileSync(`${name}.draft`, JSON.stringify(value));
  renameSync(`${name}.draft`, name);
}

async function startTools({ command, args, env }) {
  const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
  const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
  const client = new Client({ name: 'puppet', version: '1' });
  const variables = Object.fromEntries(env.map(({ name, value }) => [name, value]));
  await client.connect(new StdioClientTransport({ command, args, env: variables }));
  return client;
}

/** Started at the first use, which spares the turns that need none. */
function toolsOf(session) {
  session.tools ??= startTools(session.mcpServers.find(({ name }) => name === 'wilco'));
  return session.tools;
}

/** As a harness that strips every variable but two. */
function shell(command) {
  const { PATH, HOME } = process.env;
  return new Promise((resolve) =>
    execFile('/bin/sh', ['-c', command], { env: { PATH, HOME } }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

async function obey(session, order) {
  if (order.shell) return shell(order.shell);
  const tools = await toolsOf(session);
  return order.tool ? tools.callTool({ name: order.tool, arguments: order.input }) : tools.listTools();
}

async function playTurn(session, prompt, signal, tell) {
  let turn = 1;
  while (existsSync(`${turn}.turn`)) turn++;
  publish(`${turn}.turn`, { prompt, mcpServers: session.mcpServers, env: process.env, argv: process.argv });
  for (let step = 1; ; step++) {
    const name = `${turn}-${step}`;
    while (!existsSync(`${name}.order`)) await sleep(10, undefined, { signal });
    const order = JSON.parse(readFileSync(`${name}.order`, 'utf8'));
    if ('end' in order) return order.end;
    const result = await obey(session, order);
    if (order.tool)
      await tell({ sessionUpdate: 'tool_call', toolCallId: name, title: order.tool, status: 'completed' });
    publish(`${name}.done`, result);
  }
}

if (existsSync('broken')) process.exit(3);

agent({ name: 'puppet' })
  .onRequest('initialize', () => ({ protocolVersion: 1, agentCapabilities: {} }))
  .onRequest('session/new', ({ params: { mcpServers } }) => {
    const sessionId = randomUUID();
    sessions.set(sessionId, { mcpServers });
    return { sessionId };
  })
  .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId).turn.abort())
  .onRequest('session/prompt', async ({ params: { sessionId, prompt }, client }) => {
    const session = sessions.get(sessionId);
    session.turn = new AbortController();
    try {
      const tell = (update) => client.notify('session/update', { sessionId, update });
      const text = await playTurn(session, prompt[0].text, session.turn.signal, tell);
      await tell({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
      return { stopReason: 'end_turn' };
    } catch (error) {
      if (session.turn.signal.aborted) return { stopReason: 'cancelled' };
      throw error;
    }
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
