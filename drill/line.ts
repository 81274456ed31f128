// A network path on loopback that can be cut or black-holed.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import type { Scope } from '../test/support/scope.ts';

type Pair = readonly [Socket, Socket];

function join([near, far]: Pair): void {
  near.pipe(far);
  far.pipe(near);
}

export class Line {
  url = '';
  readonly #pairs = new Set<Pair>();
  readonly #swallowed = new Set<Pair>();
  #state: 'open' | 'cut' | 'black hole' = 'open';

  static async to(url: string, scope: Scope): Promise<Line> {
    const line = new Line();
    const server = createServer({ noDelay: true }, (near) => line.#accept(near, Number(new URL(url).port)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    line.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    scope.atEnd(() => {
      server.close();
      line.cut();
    });
    return line;
  }

  /** Resets every connection, and each new one. */
  cut(): void {
    this.#state = 'cut';
    for (const pair of this.#pairs) for (const socket of pair) socket.destroy();
  }

  /** Nothing passes, and neither end is told. */
  blackHole(): void {
    this.#state = 'black hole';
    for (const pair of this.#pairs) {
      for (const socket of pair) socket.unpipe();
      this.#swallowed.add(pair);
    }
  }

  /** Swallowed connections either deliver all that they held, late, or stay silent for ever, as behind a new NAT. */
  mend(swallowed: 'late' | 'never' = 'never'): void {
    this.#state = 'open';
    if (swallowed === 'never') return;
    for (const pair of this.#swallowed) join(pair);
    this.#swallowed.clear();
  }

  #accept(near: Socket, port: number): void {
    if (this.#state === 'cut') return void near.resetAndDestroy();
    const pair: Pair = [near, connect({ port, host: '127.0.0.1', noDelay: true })];
    this.#pairs.add(pair);
    for (const socket of pair) {
      socket.on('error', () => socket.destroy());
      socket.on('close', (hadError) => {
        if (hadError && !this.#swallowed.has(pair)) for (const it of pair) it.destroy();
        if (pair.every(({ destroyed }) => destroyed))
          for (const set of [this.#pairs, this.#swallowed]) set.delete(pair);
      });
    }
    if (this.#state === 'open') join(pair);
    else this.#swallowed.add(pair);
  }
}
