/** What `--port`, `--listen` and `--url` change. An empty `url` forgets the one that was kept. */
export interface Address {
  port?: number;
  listen?: string;
  url?: string;
}

export interface KeptAddress {
  port: number;
  listen: string;
  url: string | null;
}

export const firstAddress = ({ port = 7447, listen = '127.0.0.1', url }: Address): KeptAddress => ({
  port,
  listen,
  url: url || null,
});

export const addressOf = (kept: KeptAddress, changes: Address): KeptAddress => ({
  // A script may say `--port 0` at every start, and other homes know the port that it picked first.
  port: changes.port || kept.port,
  listen: changes.listen ?? kept.listen,
  url: (changes.url ?? kept.url) || null,
});
