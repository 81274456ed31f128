// An ACP agent whose one tool prints MEGABYTES, in frames of FRAME_BYTES.
import { once } from 'node:events';
import { createInterface } from 'node:readline';

const [total, frameBytes] = [Number(process.env.MEGABYTES) * 1e6, Number(process.env.FRAME_BYTES)];
const LINE = `${'compiling a module of the project'.padEnd(99, '.')}\n`;

async function send(message) {
  if (!process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)) await once(process.stdout, 'drain');
}

async function prompt({ sessionId }) {
  const update = (update) => send({ method: 'session/update', params: { sessionId, update } });
  const call = { sessionUpdate: 'tool_call_update', toolCallId: 'build' };
  await update({ ...call, sessionUpdate: 'tool_call', title: 'make', kind: 'execute', rawInput: { command: 'make' } });
  const data = LINE.repeat(Math.min(frameBytes, total) / LINE.length);
  for (let sent = 0; sent < total; sent += data.length) await update({ ...call, _meta: { terminal_output: { data } } });
  await update({ ...call, status: 'completed' });
  await update({ sessionUpdate: 'agent_message_chunk', messageId: '1', content: { type: 'text', text: 'Built.' } });
  return { stopReason: 'end_turn' };
}

const methods = {
  initialize: () => ({ protocolVersion: 1 }),
  'session/new': () => ({ sessionId: crypto.randomUUID() }),
  'session/prompt': prompt,
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) await send({ id, result: (await methods[method]?.(params)) ?? {} });
}
