// HTTP over the simulated network: a client's `post` at one end, and the relay's own routes at the other.
import { EventEmitter } from 'node:events';
import type { Reply as ClientReply, PostRequest as Post } from '../../../src/client/network.ts';

import { onAbort } from '../../../src/host/core/clock.ts';
import { MAX_DELAY_MS, type Network } from './network.ts';

/** In place of `Response`, whose streams are slow. */
export class Reply {
  readonly text: string;
  readonly status: number;

  constructor(text: string, init?: { status?: number }) {
    this.text = text;
    this.status = init?.status ?? 200;
  }
}

export function createServer(network: Network) {
  const server = Object.assign(new EventEmitter(), {
    listen(port: number) {
      network.timeline.running.after(0, () => server.emit('listening'));
      return Object.assign(server, { address: () => ({ port }) });
    },
  });
  const process = network.timeline.running;
  // The routes come last, once the store is open.
  return server.on('newListener', (name) => {
    if (name === 'request') network.listener = { process, server };
  });
}

/** Hands a request to a Hono app. */
export const getRequestListener = (serve) => async (incoming, outgoing) => {
  const { method, url, headers } = incoming;
  const request = { method, url: `http://${headers.host}${url}`, headers: new Map(Object.entries(headers)) };
  outgoing.end(await serve(request, { incoming, outgoing }));
};

function dispatchRequest(
  server: EventEmitter,
  url: URL,
  { headers, body }: Post,
  respond: (response: ClientReply) => void,
) {
  const incoming = {
    method: 'POST',
    url: url.pathname,
    headers: { ...headers, host: url.host },
    iterator: () => [Buffer.from(body)],
  };
  const added = new Map<string, unknown>();
  const outgoing = Object.assign(new EventEmitter(), {
    setHeader: (name: string, value: unknown) => added.set(name, value),
    end({ status, text }: Reply) {
      respond({ status, text, header: (name) => added.get(name) });
      outgoing.emit('close');
    },
  });
  server.emit('request', incoming, outgoing);
}

/** A request that arrives twice gets two replies, and the first to come back counts. */
export const post = (network: Network, address: string, request: Post) =>
  new Promise<ClientReply>((resolve, reject) => {
    const { timeline, random } = network;
    const [client, url] = [timeline.running, new URL(address)];
    const what = `${client.name}: ${url.pathname}`;
    const lose = () => client.after(random.between(1, MAX_DELAY_MS), () => reject(new Error('connection reset')));

    function respond(reply: ClientReply) {
      if (reply.status !== 200) network.observer.recordRefusal(reply.text);
      if (!network.reach(client) || network.rollFault('reply lost', what)) return lose();
      return client.after(network.latency(`the reply to ${what}`), () => resolve(reply));
    }
    function arrive() {
      const relay = network.reach(client);
      if (!relay || network.rollFault('request lost', what)) return lose();
      network.lastRequestAt.set(client.name, timeline.now);
      const forget = relay.process.onExit(lose);
      const reply = (response: ClientReply) => forget() && respond(response);
      return relay.process.after(0, () => dispatchRequest(relay.server, url, request, reply));
    }
    onAbort(request.signal, () => reject(request.signal.reason));
    timeline.driver.after(network.latency(what), arrive);
    if (network.rollFault('request repeated', what)) timeline.driver.after(random.between(1, MAX_DELAY_MS), arrive);
  });
