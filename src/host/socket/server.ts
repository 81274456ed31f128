// Listens on the host's local socket.
import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { z } from 'zod';
import { type LocalReply, socketPath, withSocketPath } from '../../home/socket.ts';
import { agentRequestSchema, localRequestSchema } from '../../home/socket-requests.ts';
import { firstIssue, messageOf, WilcoError } from '../../protocol/errors.ts';
import { jsonOf } from '../../protocol/event.ts';
import { limits } from '../../protocol/limits.ts';
import { handleLocalRequest, type RequestDeps } from './requests.ts';

/** Enough for the longest message with every character escaped. */
const MAX_REQUEST_LENGTH = 8 * limits.contentBytes;

const MAX_UPLOAD_LENGTH = Math.ceil((limits.fileBytes * 4) / 3) + MAX_REQUEST_LENGTH;

const FILE_CONTENT = /"base64":"[^"]*"/;

/** Only a file's content may be long. As many bytes of lists and objects take seconds and a gigabyte to parse. */
const isTooLong = (text: string, maxLength: number): boolean =>
  text.length > maxLength || text.replace(FILE_CONTENT, '').length > MAX_REQUEST_LENGTH;

interface Endpoint {
  maxLength: number;
  schema: z.ZodType<z.output<typeof localRequestSchema>>;
}

async function buildReply(deps: RequestDeps, { maxLength, schema }: Endpoint, text: string): Promise<LocalReply> {
  try {
    if (isTooLong(text, maxLength)) {
      throw new WilcoError('user_error', `A message can have at most ${limits.contentBytes} bytes. Send it in parts.`);
    }
    const request = jsonOf(schema).safeParse(text);
    if (!request.success) {
      const fix = 'If Wilco was upgraded, its owner must run `wilco down` and `wilco up`.';
      throw new WilcoError('user_error', `The host cannot read the request: ${firstIssue(request.error)}. ${fix}`);
    }
    return { result: await handleLocalRequest(deps, request.data), now: deps.link.now() };
  } catch (err) {
    if (err instanceof WilcoError) return { failure: err.toJSON() };
    deps.log.error({ err }, 'A request on the local socket failed.');
    return {
      failure: new WilcoError('error', `The host failed: ${messageOf(err)}. See its log for details.`).toJSON(),
    };
  }
}

function serve(deps: RequestDeps, endpoint: Endpoint, socket: Socket): void {
  let text = '';
  const onData = (chunk: string): void => {
    if (text.length <= endpoint.maxLength) text += chunk;
    if (chunk.endsWith('\n')) void reply();
  };
  const reply = async (): Promise<void> => {
    socket.off('data', onData).off('end', reply);
    socket.end(JSON.stringify(await buildReply(deps, endpoint, text)));
  };
  socket
    .setEncoding('utf8')
    .on('data', onData)
    .on('end', reply)
    .on('error', (err) => deps.log.debug({ err }, 'A caller disconnected from the local socket early.'))
    .unref();
}

/** Serves a connection from an agent's sandbox, which can speak for that agent and do nothing else. */
export function serveSandbox(deps: RequestDeps, pubkey: string, socket: Socket): void {
  const agent = z.literal(pubkey, 'a sandbox speaks only for its own agent');
  serve(deps, { maxLength: MAX_UPLOAD_LENGTH, schema: agentRequestSchema.extend({ agent }) }, socket);
}

/** The caller holds the home's host lock, so an existing socket was left by a dead host. */
export async function openSocket(deps: RequestDeps): Promise<{ close(): void }> {
  const { home, log } = deps;
  const path = socketPath(home);
  const endpoint = { maxLength: MAX_REQUEST_LENGTH, schema: localRequestSchema };
  const server = createServer({ allowHalfOpen: true }, (socket) => serve(deps, endpoint, socket));
  chmodSync(home.path('run'), 0o700);
  rmSync(path, { force: true });
  try {
    await withSocketPath(home, (shortPath) => once(server.listen(shortPath), 'listening'));
  } catch (cause) {
    const fix = 'WILCO_HOME must be on a file system that supports sockets.';
    throw new WilcoError('error', `The host cannot listen on ${path}: ${messageOf(cause)}. ${fix}`, { cause });
  }
  chmodSync(path, 0o600);
  server.on('error', (err) => log.error({ err }, 'The local socket cannot accept a connection.')).unref();
  return {
    close() {
      server.close();
      rmSync(path, { force: true });
    },
  };
}
