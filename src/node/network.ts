// `#network` in Node, where the first `fetch` takes longer than the rest of a command. Modules load only when used.
import type { IncomingMessage } from 'node:http';
import { createRequire } from 'node:module';
import type * as Portable from '../client/network.ts';

const load = createRequire(import.meta.url);

export const post: typeof Portable.post = async (url, { body, headers, signal }) => {
  const { request }: typeof import('node:http') = load(url.startsWith('https:') ? 'node:https' : 'node:http');
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const options = { method: 'POST', headers: { 'user-agent': 'wilco', ...headers }, signal };
    request(url, options, resolve).on('error', reject).end(body);
  });
  let text = '';
  for await (const part of response.setEncoding('utf8')) text += part;
  return { status: response.statusCode ?? 0, text, header: (name) => response.headers[name] };
};

export const openSocket: typeof Portable.openSocket = (url) => {
  const { WebSocket }: typeof import('ws') = load('ws');
  return new WebSocket(url);
};
