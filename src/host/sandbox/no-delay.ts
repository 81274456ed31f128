// The proxy's hops use Nagle's algorithm, which adds 40 ms to any request or reply that is written in pieces. The
// library has no option for that, so the wrapper turns it off.
import { subscribe } from 'node:diagnostics_channel';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Applies to every socket that this process opens or accepts from now on. */
export function sendWithoutDelay(): void {
  for (const channel of ['net.client.socket', 'net.server.socket'])
    subscribe(channel, (message) => (message as { socket: Socket }).socket.setNoDelay());
}

/** The library's `socatPath`. Undefined without socat, so that the library says that it is missing. */
export function findSocatWithoutDelay(): string | undefined {
  const hasSocat = process.env.PATH?.split(delimiter).some((folder) => existsSync(join(folder, 'socat')));
  return hasSocat ? fileURLToPath(new URL('socat-nodelay.sh', import.meta.url)) : undefined;
}
