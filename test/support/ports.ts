import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';

/** Listens on a port of loopback that the system picks. */
export async function occupyPort() {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { port: (server.address() as AddressInfo).port, release: () => new Promise((done) => server.close(done)) };
}

export async function freePort() {
  const { port, release } = await occupyPort();
  await release();
  return port;
}
