// An ACP runtime that, like a real one, passes each prompt to a model and its reply back. Arguments: its name, the model's URL.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { agent, ndJsonStream, RequestError } from '@agentclientprotocol/sdk';

const [name, url] = process.argv.slice(2);
const turns = new Map();

async function callModel(prompt, signal) {
  const call = request(`${url}/${name}/${process.pid}`, { method: 'POST', signal, agent: false }).end(prompt);
  const [response] = await once(call, 'response');
  const reply = await text(response);
  if (response.statusCode !== 200) throw new RequestError(-32603, `${response.statusCode} ${reply}`);
  return reply;
}

agent({ name })
  .onRequest('initialize', () => ({ protocolVersion: 1 }))
  .onRequest('session/new', () => ({ sessionId: randomUUID() }))
  .onNotification('session/cancel', ({ params }) => turns.get(params.sessionId)?.abort())
  .onRequest('session/prompt', async ({ params: { sessionId, prompt }, client }) => {
    const turn = new AbortController();
    turns.set(sessionId, turn);
    try {
      const content = { type: 'text', text: await callModel(prompt[0].text, turn.signal) };
      await client.notify('session/update', { sessionId, update: { sessionUpdate: 'agent_message_chunk', content } });
      return { stopReason: 'end_turn' };
    } catch (error) {
      if (turn.signal.aborted) return { stopReason: 'cancelled' };
      throw error;
    } finally {
      turns.delete(sessionId);
    }
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
