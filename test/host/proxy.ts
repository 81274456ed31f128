// A proxy between a host and its relay, on loopback, so that a test can lose or refuse single calls.
import { once } from 'node:events';
import { createServer, request as forward, type IncomingMessage } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Machine } from '../support/machine.ts';
import { testScope } from '../support/scope.ts';

interface Reply {
  status: number;
  body: string;
  headers?: IncomingMessage['headers'];
}

/** `forwardCall` sends the call on to the relay. Returning null drops the connection. */
type Interceptor = (
  call: { path: string; body: string },
  forwardCall: () => Promise<Reply>,
) => Promise<Reply | null> | Reply;

/** Starts a machine's host so that only its calls go through `intercept`. */
export async function startHostBehindProxy(machine: Machine, intercept: Interceptor) {
  const workspace = machine.home.workspace();
  const relay = { host: '127.0.0.1', port: Number(new URL(workspace.url).port) };

  const server = createServer(async (request, response) => {
    const { url: path = '', method, headers } = request;
    try {
      const body = await text(request);
      const reply = await intercept({ path, body }, async () => {
        const [answer] = await once(forward({ ...relay, path, method, headers }).end(body), 'response');
        return { status: answer.statusCode, headers: answer.headers, body: await text(answer) };
      });
      if (reply) response.writeHead(reply.status, reply.headers).end(reply.body);
      else response.destroy();
    } catch (error) {
      response.destroy(error as Error);
    }
  });
  server.on('upgrade', ({ url, headers }, socket) => {
    const upstream = connect(relay);
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${url} HTTP/1.1\r\n${lines.join('')}\r\n`);
    pipeline(socket, upstream, socket, () => upstream.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  testScope.atEnd(() => server.close().closeAllConnections());

  // A host reads the address once, when it starts.
  machine.home.saveWorkspace({ ...workspace, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
  await machine.host.start();
  machine.home.saveWorkspace(workspace);
}
