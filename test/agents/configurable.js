// An ACP server whose levels of effort depend on its model. It answers with its session's settings.
import { Readable, Writable } from 'node:stream';
import { agent, ndJsonStream, RequestError } from '@agentclientprotocol/sdk';

const LEVELS = { small: ['Low'], large: ['Low', 'High'] };
const session = { model: 'small', effort: 'Low', servers: [] };

const select = (id, category, values) => ({
  id,
  category,
  name: id,
  type: 'select',
  currentValue: session[id],
  options: values.map((value) => ({ value, name: value })),
});
const options = () => [
  select('model', 'model', Object.keys(LEVELS)),
  select('effort', 'thought_level', LEVELS[session.model]),
];

agent({ name: 'configurable' })
  .onRequest('initialize', () => ({ protocolVersion: 1, agentCapabilities: { mcpCapabilities: { http: true } } }))
  .onRequest('session/new', ({ params }) => {
    if (process.env.LOGGED_OUT) throw new RequestError(-32000, 'Authentication required');
    session.servers = params.mcpServers;
    return { sessionId: 'only', configOptions: options() };
  })
  .onRequest('session/set_config_option', ({ params: { configId, value } }) => {
    if (configId === 'model' && !LEVELS[value]) throw new RequestError(-32602, 'Unknown model');
    session[configId] = value;
    return { configOptions: options() };
  })
  .onRequest('session/prompt', async ({ params: { sessionId }, client }) => {
    const content = { type: 'text', text: JSON.stringify(session) };
    await client.notify('session/update', { sessionId, update: { sessionUpdate: 'agent_message_chunk', content } });
    return { stopReason: 'end_turn' };
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
