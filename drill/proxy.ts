// A TCP proxy on loopback whose connections can be cut or black-holed.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import type { Scope } from '../test/support/scope.ts';

type SocketPair = readonly [Socket, Socket];

function pipeBothWays([client, upstream]: SocketPair): void {
  client.pipe(upstream);
  upstream.pipe(client);
}

export class TcpProxy {
  url = '';
  readonly #pairs = new Set<SocketPair>();
  readonly #blackHoled = new Set<SocketPair>();
  #state: 'open' | 'cut' | 'black hole' = 'open';

  static async start(url: string, scope: Scope): Promise<TcpProxy> {
    const proxy = new TcpProxy();
    const server = createServer({ noDelay: true }, (client) => proxy.#accept(client, Number(new URL(url).port)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    proxy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    scope.atEnd(() => {
      server.close();
      proxy.cut();
    });
    return proxy;
  }

  /** Resets every open connection, and each new one. */
  cut(): void {
    this.#state = 'cut';
    for (const pair of this.#pairs) for (const socket of pair) socket.destroy();
  }

  /** Stops forwarding data, without closing either end. */
  blackHole(): void {
    this.#state = 'black hole';
    for (const pair of this.#pairs) {
      for (const socket of pair) socket.unpipe();
      this.#blackHoled.add(pair);
    }
  }

  /**
   * Accepts connections again. Black-holed connections either deliver their buffered data late, or stay silent forever,
   * as they would behind a new NAT.
   */
  heal(deliverBuffered: 'late' | 'never' = 'never'): void {
    this.#state = 'open';
    if (deliverBuffered === 'never') return;
    for (const pair of this.#blackHoled) pipeBothWays(pair);
    this.#blackHoled.clear();
  }

  #accept(client: Socket, port: number): void {
    if (this.#state === 'cut') return void client.resetAndDestroy();
    const pair: SocketPair = [client, connect({ port, host: '127.0.0.1', noDelay: true })];
    this.#pairs.add(pair);
    for (const socket of pair) {
      socket.on('error', () => socket.destroy());
      socket.on('close', (hadError) => {
        if (hadError && !this.#blackHoled.has(pair)) for (const it of pair) it.destroy();
        if (pair.every(({ destroyed }) => destroyed))
          for (const set of [this.#pairs, this.#blackHoled]) set.delete(pair);
      });
    }
    if (this.#state === 'open') pipeBothWays(pair);
    else this.#blackHoled.add(pair);
  }
}
