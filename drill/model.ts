// A fake model provider for the agents. It replies after a seeded delay, fails on demand, and knows who is mid-turn.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Scope } from '../test/support/scope.ts';
import { isBuilder } from './config.ts';
import {
  type Ask,
  answerText,
  askText,
  DRAFT,
  FINISHED,
  fileOf,
  fixText,
  NOTHING_TO_FIX,
  parseAsk,
  progressText,
} from './messages.ts';
import { SeededRandom } from './random.ts';

const REPLY_DELAY_MS: [number, number] = [20, 200];
export const MAX_TURN_MS = REPLY_DELAY_MS[1];

const ERRORS = { 429: 'Too many requests', 500: 'Overloaded' };

interface Reply {
  message: string;
  /** What the agent writes in its directory first. */
  files?: Record<string, string>;
}

const extractRequest = (prompt: string): string => /^The request.*\n\n<text-.*>\n(.*)$/m.exec(prompt)?.[1] ?? '';

function replyTo(prompt: string, { job, onward }: Ask): string {
  if (prompt.includes('Still to answer:')) return progressText(job);
  return onward.length > 0 && !prompt.includes('What came of your own asks:') ? askText(job, onward) : answerText(job);
}

function fixCheck(prompt: string): Reply {
  const drafts = [...prompt.matchAll(/^job-(\d+)\.txt$/gm)].map(([, job]) => Number(job));
  const files = Object.fromEntries(drafts.map((job) => [fileOf(job), FINISHED]));
  return { message: drafts[0] === undefined ? NOTHING_TO_FIX : fixText(drafts[0]), files };
}

export class FakeModel {
  url = '';
  /** The agents whose calls are refused, with the HTTP status to return. */
  readonly outages = new Map<string, keyof typeof ERRORS>();
  /** The jobs that have reached an agent. */
  readonly startedJobs = new Set<number>();
  /** The jobs for which a builder first writes a draft, which fails its check. */
  readonly draftJobs = new Set<number>();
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
    if (ask) this.startedJobs.add(ask.job);
    const call = { agent, title };
    this.#calls.add(call);
    await sleep(new SeededRandom(this.#seed, agent, ask?.job ?? 'check').between(...REPLY_DELAY_MS));
    this.#calls.delete(call);
    const status = this.outages.get(agent);
    if (status) response.writeHead(status).end(ERRORS[status]);
    else response.end(JSON.stringify(this.#reply(agent, prompt, ask)));
  }

  #reply(agent: string, prompt: string, ask: Ask | undefined): Reply {
    if (prompt.includes("Your owner's check has failed")) return fixCheck(prompt);
    if (!ask) return { message: 'ready' };
    const files = { [fileOf(ask.job)]: this.draftJobs.has(ask.job) ? DRAFT : FINISHED };
    return { message: replyTo(prompt, ask), ...(isBuilder(agent) && { files }) };
  }
}
