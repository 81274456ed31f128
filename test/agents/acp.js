// A scripted ACP server.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { Readable, Writable } from 'node:stream';
import { agent, ndJsonStream, RequestError } from '@agentclientprotocol/sdk';
import { play, playSteps, record } from './script.js';

const sessions = new Map();
/** `resume`, `load` or `none`: how it takes up a session of an earlier process. */
const resumes = process.env.SCRIPTED_RESUMES ?? 'resume';
/** As Codex does, it can insist on being told to use its key. */
let isAuthenticated = process.env.SCRIPTED_AUTH === undefined;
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
  const given = [];
  async function permission({ path, command, ...rest }) {
    const call = command ? { kind: 'execute', title: 'Shell', rawInput: { command } } : {};
    const toolCall = { toolCallId: randomUUID(), title: 'Tool', locations: path ? [{ path }] : [], ...call, ...rest };
    await update({ sessionUpdate: 'tool_call', ...toolCall });
    const { outcome } = await client.request('session/request_permission', { sessionId, toolCall, options });
    await update({ sessionUpdate: 'tool_call_update', toolCallId: toolCall.toolCallId, status: 'completed' });
    return outcome.optionId;
  }
  const write = async (text) => process.stdout.write(text) || once(process.stdout, 'drain');
  const frameOf = (update) =>
    JSON.stringify({ jsonrpc: '2.0', method: 'session/update', params: { sessionId, update } });
  return {
    say,
    update,
    write,
    block: (content) => update({ sessionUpdate: 'agent_message_chunk', content, messageId: 'message' }),
    /** A frame that lacks its end. */
    sayCut: (text) =>
      write(`${frameOf({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } }).slice(0, -5)}\n`),
    /** A tool that prints this many megabytes, in one frame or in a frame for each 100 kB. */
    async flood({ megabytes, inOneFrame }) {
      const content = [{ type: 'content', content: { type: 'text', text: 'OUTPUT' } }];
      const [before, after] = frameOf({ sessionUpdate: 'tool_call_update', toolCallId: 'flood', content }).split(
        'OUTPUT',
      );
      const piece = 'a line of output.\\n '.repeat(5000);
      await startTool('flood');
      await write(before);
      for (let n = 0; n < megabytes * 10; n++) await write(inOneFrame ? piece : `${piece}${after}\n${before}`);
      await write(`${after}\n`);
    },
    /** Plays these steps by itself, while the turn goes on and after it has ended. */
    later: (steps) => void playSteps(steps, cuesFor(client, sessionId)),
    setMode(mode) {
      sessions.get(sessionId).mode = mode;
    },
    refuseImages() {
      if (sessions.get(sessionId).hasImages) fail({ code: 400, message: 'Could not process image.' });
    },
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
    /** Asks permission, and says every option that it was given in this turn. */
    async ask(call) {
      given.push(await permission(call));
      await say(given.join(' '));
    },
    /** Asks permission, and says nothing. */
    askSilently: permission,
    /** As Claude may, asks about a call before it has sent the call's input. */
    async askEarly({ rawInput, ...call }) {
      const toolCallId = 'early';
      const asked = permission({ ...call, toolCallId });
      await new Promise(setImmediate);
      await update({ sessionUpdate: 'tool_call_update', toolCallId, rawInput });
      await asked;
    },
    cost: (amount) => update({ sessionUpdate: 'usage_update', used: 1, size: 2, cost: { amount, currency: 'USD' } }),
    /** As Codex passes a provider's error off as an answer. */
    async failQuietly(text) {
      await update({
        sessionUpdate: 'session_info_update',
        _meta: { codex: { threadStatus: { type: 'systemError' } } },
      });
      await chunk('agent_message_chunk', text);
    },
    fail,
  };
}

function fail(error) {
  const { code = -32603, message, data } = typeof error === 'string' ? { message: error } : error;
  throw new RequestError(code, message, data);
}

const modes = { currentModeId: 'auto', availableModes };
const pathOf = (sessionId) => `sessions/${sessionId}`;

function takeUp({ sessionId }) {
  if (!existsSync(pathOf(sessionId))) fail({ code: -32002, message: 'Resource not found' });
  sessions.set(sessionId, { mode: 'auto', heard: readFileSync(pathOf(sessionId), 'utf8') });
  return { modes };
}

agent({ name: 'scripted' })
  .onRequest('initialize', () => {
    if (existsSync('broken')) {
      console.error(readFileSync('broken', 'utf8'));
      process.exit(9);
    }
    const sessionCapabilities = { close: {}, resume: resumes === 'resume' ? {} : undefined };
    const authMethods = [{ id: 'api-key', name: 'API key' }];
    return {
      protocolVersion: 1,
      agentInfo: { name: process.env.SCRIPTED_NAME ?? 'scripted', version: '1' },
      authMethods,
      agentCapabilities: { loadSession: resumes === 'load', sessionCapabilities, promptCapabilities: { image: true } },
    };
  })
  .onRequest('authenticate', () => {
    isAuthenticated = true;
    return {};
  })
  .onRequest('session/resume', ({ params }) => takeUp(params))
  .onRequest('session/load', async ({ params, client }) => {
    const loaded = takeUp(params);
    await cuesFor(client, params.sessionId).say('replayed ');
    return loaded;
  })
  .onRequest('session/new', ({ params: { cwd }, client }) => {
    if (!isAuthenticated) fail({ code: -32000, message: 'Authentication required' });
    const sessionId = randomUUID();
    sessions.set(sessionId, { mode: 'auto', heard: '', cwd });
    const availableCommands = [{ name: 'tidy', description: 'Tidies up', input: { hint: 'when' } }];
    const update = { sessionUpdate: 'available_commands_update', availableCommands };
    setImmediate(() => client.notify('session/update', { sessionId, update }));
    return { sessionId, modes };
  })
  .onRequest('session/set_mode', ({ params }) => {
    sessions.get(params.sessionId).mode = params.modeId;
  })
  .onRequest('session/close', ({ params }) => record('closed', params.sessionId))
  .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId).turn.abort())
  .onRequest('session/prompt', async ({ params: { sessionId, prompt }, client }) => {
    const session = sessions.get(sessionId);
    const { text } = prompt[0];
    // While the test keeps the file `outage.json`, the provider refuses every call with the error that is in it.
    if (existsSync('outage.json')) {
      record('refused', text);
      fail(JSON.parse(readFileSync('outage.json', 'utf8')));
    }
    // The host's check that the provider is back is no turn of the script.
    if (text.startsWith('This only checks')) return { stopReason: 'end_turn' };
    session.heard += text;
    session.hasImages ||= prompt.length > 1;
    mkdirSync('sessions', { recursive: true });
    writeFileSync(pathOf(sessionId), session.heard);
    session.turn = new AbortController();
    const { signal } = session.turn;
    try {
      await play(
        { prompt: text, images: prompt.slice(1), session: sessionId, mode: session.mode, cwd: session.cwd },
        cuesFor(client, sessionId),
        signal,
      );
      return { stopReason: 'end_turn', usage: { totalTokens: 10, inputTokens: 7, outputTokens: 3 } };
    } catch (error) {
      if (signal.aborted) return { stopReason: 'cancelled' };
      throw error;
    }
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
