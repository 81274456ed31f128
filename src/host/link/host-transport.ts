import { type RequestOptions, type TransferRequest, Transport } from '../../client/transport.ts';
import type { Home } from '../../home/home.ts';
import { hasAccessEnded } from './access.ts';
import { settleHostKey } from './next-key.ts';

/** Signs as the home's host. When its key is replaced, this changes to the new one, so that no turn is interrupted. */
export class HostTransport extends Transport {
  readonly #home: Home;
  /** Has the key that worked last. */
  current: Transport;

  constructor(home: Home) {
    super({ url: home.workspace().url, key: home.key('host') });
    this.#home = home;
    this.current = new Transport(this.credentials);
  }

  override now(): number {
    return this.current.now();
  }

  override post<Result>(path: string, body: () => unknown, options?: RequestOptions): Promise<Result> {
    return this.#withCurrentKey((transport) => transport.post(path, body, options));
  }

  override transfer<Result>(
    path: string,
    request: TransferRequest,
    read: (response: Response) => Promise<Result>,
  ): Promise<Result> {
    return this.#withCurrentKey((transport) => transport.transfer(path, request, read));
  }

  async #withCurrentKey<Result>(send: (transport: Transport) => Promise<Result>): Promise<Result> {
    const used = this.current;
    try {
      return await send(used);
    } catch (error) {
      if (!hasAccessEnded(error)) throw error;
      const key = await settleHostKey(this.#home);
      if (key.pubkey === used.credentials.key.pubkey) throw error;
      if (this.current === used) this.current = new Transport({ url: this.url, key });
      return this.#withCurrentKey(send);
    }
  }
}
