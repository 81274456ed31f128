// An ACP runtime that, like a real one, passes each prompt to a model and its reply back. Its arguments are its name
// and the model's URL. A drill starts hundreds, so it does without the SDK, which takes longer to load than Node.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

const [name, url] = process.argv.slice(2);
const turns = new Map();

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));

async function callModel(prompt, signal) {
  const call = request(`${url}/${name}/${process.pid}`, { method: 'POST', signal, agent: false }).end(prompt);
  const [response] = await once(call, 'response');
  const reply = await text(response);
  if (response.statusCode !== 200) throw new Error(`${response.statusCode} ${reply}`);
  return reply;
}

const methods = {
  initialize: () => ({ protocolVersion: 1 }),
  'session/new': () => ({ sessionId: randomUUID() }),
  'session/cancel': ({ sessionId }) => turns.get(sessionId)?.abort(),
  async 'session/prompt'({ sessionId, prompt }) {
    const turn = new AbortController();
    turns.set(sessionId, turn);
    try {
      const content = { type: 'text', text: await callModel(prompt[0].text, turn.signal) };
      send({
        method: 'session/update',
        params: { sessionId, update: { sessionUpdate: 'agent_message_chunk', content } },
      });
      return { stopReason: 'end_turn' };
    } catch (error) {
      if (turn.signal.aborted) return { stopReason: 'cancelled' };
      throw error;
    } finally {
      turns.delete(sessionId);
    }
  },
};

async function reply({ method, params }) {
  if (!methods[method]) return { error: { code: -32601, message: 'Method not found' } };
  try {
    return { result: await methods[method](params) };
  } catch ({ message }) {
    return { error: { code: -32603, message } };
  }
}

createInterface(process.stdin).on('line', async (line) => {
  const { id, ...call } = JSON.parse(line);
  const outcome = await reply(call);
  if (id !== undefined) send({ id, ...outcome });
});
