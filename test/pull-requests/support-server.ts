// An HTTP server on loopback whose answers a test writes as plain values.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Scope } from '../support/scope.ts';

export interface Asked {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
  /** Set once it is answered. */
  status?: number;
}

export interface Answer {
  status?: number;
  headers?: Record<string, string>;
  /** A string is sent as text, and anything else as JSON. */
  body?: unknown;
}

/** A function gets the raw response, to break it off or to stream it. */
export type Outcome = Answer | ((response: ServerResponse) => unknown);

export const hangUp: Outcome = (response) => response.destroy();

export async function serve(scope: Scope, answer: (asked: Asked) => Outcome | Promise<Outcome>) {
  const requests: Asked[] = [];
  const server = createServer(async (request, response) => {
    try {
      const { method = '', url = '', headers } = request;
      const asked: Asked = { method, url: new URL(origin + url), headers, body: await text(request) };
      requests.push(asked);
      const outcome = await answer(asked);
      if (typeof outcome === 'function') return void (await outcome(response));
      const { status = 200, body = '' } = outcome;
      const isText = typeof body === 'string';
      asked.status = status;
      response.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json', ...outcome.headers });
      response.end(isText ? body : JSON.stringify(body));
    } catch (error) {
      failures.push(String(error));
      response.destroy();
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const origin: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const failures: string[] = [];
  const describe = ({ method, url, status }: Asked) => `${method} ${url.pathname}${url.search} ${status}`;
  scope.onFailure(() => [`--- ${origin}`, ...requests.slice(-12).map(describe), ...failures].join('\n'));
  scope.atEnd(() => {
    server.closeAllConnections();
    server.close();
  });
  return { origin, requests };
}
