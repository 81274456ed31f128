// Listens on the host's local socket.
import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { type LocalReply, localRequestSchema, socketPath, withSocketPath } from '../../home/socket.ts';
import { firstIssue, messageOf, WilcoError } from '../../protocol/errors.ts';
import { jsonOf } from '../../protocol/event.ts';
import { limits } from '../../protocol/limits.ts';
import { type RequestParts, serveRequest } from './requests.ts';

/** Room for the longest message with every character escaped. */
const LONGEST_REQUEST = 8 * limits.contentBytes;

async function replyTo(parts: RequestParts, text: string): Promise<LocalReply> {
  try {
    if (text.length > LONGEST_REQUEST) {
      throw new WilcoError('user_error', `A message has at most ${limits.contentBytes} bytes. Send it in parts.`);
    }
    const request = jsonOf(localRequestSchema).safeParse(text);
    if (!request.success) {
      const fix = 'If Wilco was upgraded, its owner must run `wilco down` and `wilco up`.';
      throw new WilcoError('user_error', `The host cannot read the request: ${firstIssue(request.error)}. ${fix}`);
    }
    return { result: await serveRequest(parts, request.data), now: parts.link.now() };
  } catch (err) {
    if (err instanceof WilcoError) return { failure: err.toJSON() };
    parts.log.error({ err }, 'A request on the local socket failed.');
    return { failure: new WilcoError('error', `The host failed: ${messageOf(err)}. Its log has more.`).toJSON() };
  }
}

function attend(parts: RequestParts, socket: Socket): void {
  let text = '';
  socket
    .setEncoding('utf8')
    .on('data', (chunk: string) => {
      if (text.length <= LONGEST_REQUEST) text += chunk;
    })
    .on('end', async () => socket.end(JSON.stringify(await replyTo(parts, text))))
    .on('error', (err) => parts.log.debug({ err }, 'A caller left the local socket early.'))
    .unref();
}

/** The caller holds the home's host lock, so a socket that is there already is a dead host's. */
export async function openSocket(parts: RequestParts): Promise<{ close(): void }> {
  const { home, log } = parts;
  const path = socketPath(home);
  const server = createServer({ allowHalfOpen: true }, (socket) => attend(parts, socket));
  chmodSync(home.path('run'), 0o700);
  rmSync(path, { force: true });
  try {
    await withSocketPath(home, (short) => once(server.listen(short), 'listening'));
  } catch (cause) {
    const fix = 'WILCO_HOME must be on a file system that can hold a socket.';
    throw new WilcoError('error', `The host cannot listen on ${path}: ${messageOf(cause)}. ${fix}`, { cause });
  }
  chmodSync(path, 0o600);
  server.on('error', (err) => log.error({ err }, 'The local socket cannot take a connection.')).unref();
  return {
    close() {
      server.close();
      rmSync(path, { force: true });
    },
  };
}
