// A scripted ACP server.
import { randomUUID } from 'node:crypto';
import { Readable, Writable } from 'node:stream';
import { agent, ndJsonStream, RequestError } from '@agentclientprotocol/sdk';
import { play, record } from './script.js';

const sessions = new Map();
const availableModes = ['auto', 'default'].map((id) => ({ id, name: id }));
const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({
  kind,
  name: kind,
  optionId: `id-${kind}`,
}));

function cuesFor(client, sessionId) {
  const update = (update) => client.notify('session/update', { sessionId, update });
  const chunk = (sessionUpdate, text, messageId) =>
    update({ sessionUpdate, content: { type: 'text', text }, messageId });
  const say = (text) => chunk('agent_message_chunk', text, 'message');
  const startTool = (title) => update({ sessionUpdate: 'tool_call', toolCallId: title, title, status: 'in_progress' });
  return {
    say,
    startTool,
    think: (text) => chunk('agent_thought_chunk', text),
    notice: (text) => chunk('agent_message_chunk', text),
    async tool(title) {
      await startTool(title);
      await update({ sessionUpdate: 'tool_call_update', toolCallId: title, status: 'completed' });
    },
    /** Says every match of a pattern in all that this session was told. */
    recall(pattern) {
      const matches = sessions.get(sessionId).heard.match(new RegExp(pattern, 'g'));
      return say([...new Set(matches)].sort().join(' '));
    },
    /** Asks permission, and says which option it was given. */
    async ask({ kind, path }) {
      const toolCall = { toolCallId: randomUUID(), kind, locations: path ? [{ path }] : [] };
      const { outcome } = await client.request('session/request_permission', { sessionId, toolCall, options });
      await say(`${outcome.optionId} `);
    },
    fail(message) {
      throw new RequestError(-32603, message);
    },
  };
}

agent({ name: 'scripted' })
  .onRequest('initialize', () => ({ protocolVersion: 1, agentCapabilities: { sessionCapabilities: { close: {} } } }))
  .onRequest('session/new', () => {
    const sessionId = randomUUID();
    sessions.set(sessionId, { mode: 'auto', heard: '' });
    return { sessionId, modes: { currentModeId: 'auto', availableModes } };
  })
  .onRequest('session/set_mode', ({ params }) => {
    sessions.get(params.sessionId).mode = params.modeId;
  })
  .onRequest('session/close', ({ params }) => record('closed', params.sessionId))
  .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId).turn.abort())
  .onRequest('session/prompt', async ({ params: { sessionId, prompt }, client }) => {
    const session = sessions.get(sessionId);
    const { text } = prompt[0];
    session.heard += text;
    session.turn = new AbortController();
    const { signal } = session.turn;
    try {
      await play({ prompt: text, session: sessionId, mode: session.mode }, cuesFor(client, sessionId), signal);
      return { stopReason: 'end_turn' };
    } catch (error) {
      if (signal.aborted) return { stopReason: 'cancelled' };
      throw error;
    }
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
