// A stand-in for the providers' APIs, on loopback.
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readAll } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Scope } from '../support/scope.ts';
import { apis, type Call, TOOL_SEARCH } from './apis.ts';

/** `tool` is a pattern, since each runtime has its own prefix for an MCP server's tools. */
export interface ToolUse {
  tool: RegExp;
  input: unknown;
}

export type Reply = { text: string } | ToolUse | { status: keyof typeof failures } | 'hang';

const SEARCH_PAUSE = 500;
const SEARCHES = [TOOL_SEARCH, 'ToolSearch'];

const failures = {
  400: { type: 'invalid_request_error', status: 'INVALID_ARGUMENT', message: 'The request is malformed.' },
  402: { type: 'billing_error', status: 'PAYMENT_REQUIRED', message: 'Your credit balance is too low.' },
  500: { type: 'api_error', status: 'INTERNAL', message: 'Internal server error.' },
  429: { type: 'rate_limit_error', status: 'RESOURCE_EXHAUSTED', message: 'Rate limit exceeded.' },
  401: { type: 'authentication_error', status: 'UNAUTHENTICATED', message: 'Invalid API key.' },
};

function fail(response: ServerResponse, code: keyof typeof failures) {
  // OpenCode's retries cannot be turned off, but it takes their pace from this header.
  response.writeHead(code, { 'content-type': 'application/json', 'retry-after-ms': '1' });
  response.end(JSON.stringify({ type: 'error', error: { code, ...failures[code] } }));
}

export async function startModel(scope: Scope) {
  let replies: Array<Reply | Promise<Reply>> = [];
  let id = 0;
  const model = {
    url: '',
    /** The path and body of each call since `play`. */
    asked: [] as string[],
    /** The `authorization` headers that it has been sent. */
    keys: new Set<string | undefined>(),
    /** How many calls hang and have not been given up. */
    hanging: 0,
    /** Gives these replies in order, and the last again and again. */
    play(...script: typeof replies) {
      replies = script;
      model.asked = [];
    },
  };

  const server = createServer(async (request, response) => {
    const path = request.url?.split('?')[0] ?? '';
    const api = apis.find((it) => it.path.test(path));
    if (request.method !== 'POST' || !api) return void response.writeHead(404).end();
    model.keys.add(request.headers.authorization);
    const body = await readAll(request);
    const tools = api.tools(JSON.parse(body));
    // A side request, as for a title, offers no tools, and must not use up the script.
    if (tools.length > 0) model.asked.push(`${path} ${body}`);
    const reply = (tools.length > 0 && (await (replies.length > 1 ? replies.shift() : replies[0]))) || {
      text: 'Title',
    };
    const say = (text: string, call?: Call) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.end(`${api.events({ id: ++id, text, call }).join('\n\n')}\n\n`);
    };

    if (reply === 'hang') {
      model.hanging++;
      return void response.on('close', () => model.hanging--);
    }
    if ('status' in reply) return fail(response, reply.status);
    if ('text' in reply) return say(reply.text);
    const tool = tools.find(({ name, namespace }) => reply.tool.test(`${namespace ?? ''}${name}`));
    if (tool) return say('Let me see.', { name: tool.name, namespace: tool.namespace, input: reply.input });
    const search = tools.find(({ name }) => SEARCHES.includes(name));
    if (!search) return say(`No tool is ${reply.tool}.`);
    // Codex does not wait for an MCP server to start, nor Claude for long, so the search is repeated until it finds the tool.
    replies.unshift(reply);
    await sleep(SEARCH_PAUSE);
    say('Let me look.', { name: search.name, input: { query: reply.tool.source.replace(/[^a-z]+/g, ' ') } });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  scope.atEnd(() => server.close().closeAllConnections());
  model.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return model;
}
