import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { Machine } from '../support/machine.ts';
import type { Actor, TestRelay } from '../support/relay.ts';
import { testScope } from '../support/scope.ts';

/** A machine that is logged in as this person. */
export function machineOf(relay: TestRelay, { key }: Actor, url = relay.url) {
  const machine = new Machine();
  machine.home.saveKey('identity', key);
  machine.home.saveWorkspace({ pubkey: relay.pubkey, url });
  return machine;
}

/** `send` passes the request on to the relay. The reply is dropped unless the result is true. */
type Interceptor = (path: string, send: () => Promise<void>) => Promise<boolean>;

export const passOn: Interceptor = (_, send) => send().then(() => true);

/** A second address for a relay, on loopback. Set `intercept` to hold or cut requests. */
export async function startProxy(relay: TestRelay) {
  const proxy = { url: '', intercept: passOn };
  const server = createServer(async (request, response) => {
    const { url: path = '', method, headers } = request;
    try {
      const body = await buffer(request);
      let reply = (): unknown => undefined;
      const isDelivered = await proxy.intercept(path, async () => {
        const [answer] = await once(forward(relay.url + path, { method, headers }).end(body), 'response');
        const content = await buffer(answer);
        reply = () => response.writeHead(answer.statusCode, answer.headers).end(content);
      });
      if (isDelivered) reply();
      else response.destroy();
    } catch (error) {
      response.destroy(error as Error);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  testScope.atEnd(() => server.close().closeAllConnections());
  proxy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return proxy;
}
