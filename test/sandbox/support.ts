import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Puppet } from '../agents/puppet.ts';
import type { Machine } from '../support/machine.ts';
import { type Scope, testScope } from '../support/scope.ts';

/** A loopback server that records what reaches it. */
export async function startServer(scope: Scope = testScope, respond: RequestListener = (_, it) => it.end('reached')) {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url ?? '');
    respond(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  scope.atEnd(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://127.0.0.1:${port}`, requests };
}

export async function beginTurn(owner: Machine, name: string, puppet: Puppet) {
  const { id } = await owner.client.send('general', `@${name} go`);
  const turn = await puppet.nextTurn();
  // A puppet's shell has only PATH and HOME, as some runtimes' have.
  const proxy = `export http_proxy='${turn.env.HTTP_PROXY ?? ''}' no_proxy='${turn.env.NO_PROXY ?? ''}';`;
  return { ...turn, id, online: (command: string) => turn.shell(`${proxy} ${command}`) };
}

export type Turn = Awaited<ReturnType<typeof beginTurn>>;
