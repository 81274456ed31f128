// A stand-in for Anthropic's Messages API, on loopback.
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { testScope } from '../support/scope.ts';

export type Block = { text: string } | { tool: string; input: unknown };

function stream(response: ServerResponse, id: number, blocks: Block[]) {
  const send = (type: string, data = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const usage = { input_tokens: 1, output_tokens: 1 };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  send('message_start', {
    message: { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'stand-in', content: [], usage },
  });
  for (const [index, block] of blocks.entries()) {
    const [content_block, delta] =
      'text' in block
        ? [
            { type: 'text', text: '' },
            { type: 'text_delta', text: block.text },
          ]
        : [
            { type: 'tool_use', id: `toolu_${id}_${index}`, name: block.tool, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
          ];
    send('content_block_start', { index, content_block });
    send('content_block_delta', { index, delta });
    send('content_block_stop', { index });
  }
  send('message_delta', {
    delta: { stop_reason: blocks.some((block) => 'tool' in block) ? 'tool_use' : 'end_turn' },
    usage,
  });
  send('message_stop');
  response.end();
}

/** Gives `replies` in order, and the last again and again. `asked` has the messages of each call, as JSON. */
export async function startModel(replies: Block[][]) {
  const asked: string[] = [];
  let calls = 0;
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST' || request.url?.split('?')[0] !== '/v1/messages') {
      response.writeHead(404).end();
      return;
    }
    const body = JSON.parse(await text(request));
    // A side request, as for a title, offers no tools, and must not use up the script.
    const isSide = !body.tools?.length;
    if (!isSide) asked.push(JSON.stringify(body.messages));
    const reply = isSide ? [{ text: 'Title' }] : replies[Math.min(asked.length, replies.length) - 1];
    stream(response, ++calls, reply ?? []);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  testScope.atEnd(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, asked };
}
