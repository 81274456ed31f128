// Stands in for ntfy, Slack, Discord or a team's own webhook, on loopback.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Push } from '../../src/protocol/notifiers.ts';
import { testScope } from './scope.ts';
import { until } from './until.ts';

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;

export async function startReceiver(scope = testScope) {
  const requests: Array<{ path: string; headers: IncomingHttpHeaders; body: string; status: number }> = [];
  const reply = { status: 200, headers: {} };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    requests.push({ path: request.url ?? '', headers: request.headers, body, status: reply.status });
    response.writeHead(reply.status, reply.headers).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scope.atEnd(async () => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;

  /** The pushes that a generic webhook at this path has accepted. */
  const pushes = (path = '/'): Push[] =>
    requests.filter((it) => it.path === path && it.status === 200).map(({ body }) => JSON.parse(body));
  return {
    port,
    url: `http://127.0.0.1:${port}`,
    requests,
    reply,
    pushes,
    untilPushes: (count: number, path = '/') =>
      until(
        `${count} pushes have come`,
        () => pushes(path),
        (all) => all.length >= count,
      ),
  };
}
