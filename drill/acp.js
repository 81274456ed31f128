// A minimal ACP runtime. A drill starts hundreds of these, so it avoids the SDK, which takes longer to load than Node.
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));

function createMethods(answer) {
  const turns = new Map();
  const directories = new Map();
  return {
    initialize: () => ({ protocolVersion: 1 }),
    'session/new'({ cwd }) {
      const sessionId = randomUUID();
      directories.set(sessionId, cwd);
      return { sessionId };
    },
    'session/cancel': ({ sessionId }) => turns.get(sessionId)?.abort(),
    async 'session/prompt'({ sessionId, prompt }) {
      const turn = new AbortController();
      turns.set(sessionId, turn);
      try {
        const content = { type: 'text', text: await answer(prompt[0].text, turn.signal, directories.get(sessionId)) };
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
}

async function reply(method, params) {
  if (!method) return { error: { code: -32601, message: 'Method not found' } };
  try {
    return { result: await method(params) };
  } catch ({ message }) {
    return { error: { code: -32603, message } };
  }
}

/** `answer` takes a prompt's text, an abort signal and the session's directory, and returns the turn's final message. */
export function serveAcp(answer) {
  const methods = createMethods(answer);
  createInterface(process.stdin).on('line', async (line) => {
    const { id, method, params } = JSON.parse(line);
    const outcome = await reply(methods[method], params);
    if (id !== undefined) send({ id, ...outcome });
  });
}
