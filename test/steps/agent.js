// A scripted ACP agent that sends whatever updates its script has.
import { Readable, Writable } from 'node:stream';
import { agent, ndJsonStream } from '@agentclientprotocol/sdk';
import { play } from '../agents/script.js';

agent({ name: 'steps' })
  .onRequest('initialize', () => ({ protocolVersion: 1 }))
  .onRequest('session/new', () => ({ sessionId: crypto.randomUUID() }))
  .onRequest('session/prompt', async ({ params: { sessionId }, client }) => {
    const update = (update) => client.notify('session/update', { sessionId, update });
    const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
    await play({}, { update, say });
    return { stopReason: 'end_turn' };
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
