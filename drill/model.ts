// A fake model provider for the agents. It replies after a seeded delay, fails on demand, and knows who is mid-turn.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Scope } from '../test/support/scope.ts';
import { type Ask, answerText, askText, parseAsk, progressText } from './messages.ts';
import { SeededRandom } from './random.ts';

const REPLY_DELAY_MS: [number, number] = [20, 200];
export const MAX_TURN_MS = REPLY_DELAY_MS[1];

const ERRORS = { 429: 'Too many requests', 500: 'Overloaded' };

const extractRequest = (prompt: string): string => /^The request.*\n\n<text-.*>\n(.*)$/m.exec(prompt)?.[1] ?? '';

function replyTo(prompt: string, { job, onward }: Ask): string {
  if (prompt.includes('Still to answer:')) return progressText(job);
  return onward.length > 0 && !prompt.includes('What came of your own asks:') ? askText(job, onward) : answerText(job);
}

export class FakeModel {
  url = '';
  /** The agents whose calls are refused, with the HTTP status to return. */
  readonly outages = new Map<string, keyof typeof ERRORS>();
  /** The jobs that have reached an agent. */
  readonly startedJobs = new Set<number>();
  readonly #calls = new Set<{ agent: string; title: string }>();
  readonly #seed: number;

  constructor(seed: number) {
    this.#seed = seed;
  }

  async start(scope: Scope): Promise<void> {
    const server = createServer((request, response) => this.#serve(request, response).catch(() => response.destroy()));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    scope.atEnd(() => server.close().closeAllConnections());
    this.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  /** The process title of one of these agents that is waiting for a reply right now, if any. */
  findWaiting(agents: string[]): string | undefined {
    return [...this.#calls].find(({ agent }) => agents.includes(agent))?.title;
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, agent = '', title = ''] = (request.url ?? '').split('/');
    const prompt = await text(request);
    const ask = parseAsk(extractRequest(prompt));
    const call = { agent, title };
    const reply = (): void => {
      this.#calls.delete(call);
      const status = this.outages.get(agent);
      if (status) response.writeHead(status).end(ERRORS[status]);
      else response.end(ask ? replyTo(prompt, ask) : 'ready');
    };
    if (!ask) return reply();
    this.startedJobs.add(ask.job);
    this.#calls.add(call);
    setTimeout(reply, new SeededRandom(this.#seed, agent, ask.job).between(...REPLY_DELAY_MS));
  }
}
