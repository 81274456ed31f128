// An agent's channel to the host. Only that agent's proxy leads to the socket, which is what proves who is calling.
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import type { Logger } from 'pino';

/** Each may hold a file in memory. */
const MAX_CONNECTIONS = 32;

/** Returns a function that stops listening. */
export async function openChannel(path: string, serve: (socket: Socket) => void, log: Logger): Promise<() => void> {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    socket.on('error', (err) => log.debug({ err }, "A connection on an agent's channel broke."));
    // The proxy opens each connection with CONNECT, and passes nothing on until that is answered.
    socket.once('data', () => {
      socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
      serve(socket);
    });
  });
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(path), 'listening');
  server.on('error', (err) => log.error({ err }, "An agent's channel cannot accept a connection.")).unref();
  return () => void server.close();
}
