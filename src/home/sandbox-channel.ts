// How a process in a sandbox reaches its host: through the sandbox's proxy, which hands one made-up address to a socket
// that the host keeps for that agent alone.
import { once } from 'node:events';
import { request } from 'node:http';
import type { Socket } from 'node:net';
import { z } from 'zod';
import { hex64, jsonOf } from '../protocol/event.ts';

export const CHANNEL_VARIABLE = 'WILCO_SANDBOX';

const routeSchema = z.object({
  proxy: z.url(),
  /** A secret. The proxy's own password is on a command line, where the machine's other users can read it. */
  address: z.string(),
});
export type SandboxRoute = z.infer<typeof routeSchema>;

/** The identity is for the process's own use. The host does not believe it. */
const channelSchema = z.object({ route: routeSchema, pubkey: hex64, name: z.string(), ownerKeys: z.array(hex64) });
export type SandboxChannel = z.infer<typeof channelSchema>;

export const readSandboxChannel = (env: NodeJS.ProcessEnv): SandboxChannel | undefined =>
  env[CHANNEL_VARIABLE] ? jsonOf(channelSchema).safeParse(env[CHANNEL_VARIABLE]).data : undefined;

export async function connectThroughProxy({ proxy, address }: SandboxRoute, signal: AbortSignal): Promise<Socket> {
  const { hostname, port, username, password } = new URL(proxy);
  const headers = { 'proxy-authorization': `Basic ${btoa(`${username}:${password}`)}` };
  const tunnel = request({
    method: 'CONNECT',
    hostname,
    port,
    path: `${address}:80`,
    headers,
    agent: false,
    signal,
  });
  const [{ statusCode }, socket] = await once(tunnel.end(), 'connect');
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`the sandbox's proxy answered ${statusCode}`);
}
