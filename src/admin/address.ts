/** The values of `--port`, `--listen` and `--url`. An empty `url` clears the saved URL. */
export interface AddressOptions {
  port?: number;
  listen?: string;
  url?: string;
}

export interface SavedAddress {
  port: number;
  listen: string;
  url: string | null;
}

export const initialAddress = ({ port = 7447, listen = '127.0.0.1', url }: AddressOptions): SavedAddress => ({
  port,
  listen,
  url: url || null,
});

export const mergeAddress = (saved: SavedAddress, changes: AddressOptions): SavedAddress => ({
  // A script may pass `--port 0` at every start. Reuse the port picked first, because other homes already know it.
  port: changes.port || saved.port,
  listen: changes.listen ?? saved.listen,
  url: (changes.url ?? saved.url) || null,
});
