import { once } from 'node:events';
import { Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import { jsonOf, type Template } from '../protocol/event.ts';
import type { Input, OperationName, Output } from '../protocol/operations/index.ts';
import { formatSpan, MINUTE, SECOND } from '../protocol/time.ts';
import type { AgentShell } from './agent-shell.ts';
import type { ChatOrder, ChatResults } from './chat-messages.ts';
import type { Home } from './home.ts';
import {
  type LocalMessage,
  type LocalRequest,
  type LocalResults,
  localReplySchema,
  socketPath,
  withSocketPath,
} from './socket.ts';

/** Longer than the host waits for the relay, so that the side which failed is the one that is named. */
const PATIENCE = 35 * SECOND;
const FILE_PATIENCE = 6 * MINUTE;
const MOVES_FILES: ReadonlyArray<LocalMessage['type']> = ['upload', 'download'];

async function exchange(home: Home, request: LocalRequest, timeoutMs: number): Promise<string> {
  const socket = new Socket();
  socket.setTimeout(timeoutMs, () => socket.destroy(new Error(`no reply in ${formatSpan(timeoutMs)}`)));
  try {
    await withSocketPath(home, (path) => once(socket.connect(path), 'connect'));
    return await text(socket.end(JSON.stringify(request)));
  } finally {
    socket.destroy();
  }
}

/** `unreachable` makes the error for a host that does not reply. */
async function askHost(
  home: Home,
  request: LocalRequest,
  timeoutMs: number,
  unreachable: (where: string) => string,
): Promise<{ result: unknown; now: number }> {
  const fail = (why: string): never => {
    throw new WilcoError('network_error', unreachable(`at ${socketPath(home)} (${why})`));
  };
  const answer = await exchange(home, request, timeoutMs).catch((error) => fail(messageOf(error)));
  const reply = jsonOf(localReplySchema).safeParse(answer).data ?? fail('it hung up');
  if (!('failure' in reply)) return reply;
  const { error, message, ...details } = reply.failure;
  throw new WilcoError(error, message, details);
}

/** Has this home's host join, change or list its chats. */
export async function orderChats<Order extends ChatOrder>(
  home: Home,
  order: Order,
  timeoutMs = PATIENCE,
): Promise<ChatResults[Order['type']]> {
  const unreachable = (where: string): string => `Chats need a host, and none answers ${where}. Run \`wilco up\`.`;
  return (await askHost(home, { order }, timeoutMs, unreachable)).result as ChatResults[Order['type']];
}

/** An agent's end of the host's local socket. */
export class HostLink {
  readonly pubkey: string;
  readonly shell: AgentShell;
  readonly #timeoutMs: number;
  #skew = 0;

  constructor(shell: AgentShell, timeoutMs = PATIENCE) {
    this.pubkey = shell.pubkey;
    this.shell = shell;
    this.#timeoutMs = timeoutMs;
  }

  /** The relay's time, as far as the host's replies have shown it. */
  now(): number {
    return Date.now() + this.#skew;
  }

  call<Name extends OperationName>(name: Name, input: Input<Name>): Promise<Output<Name>> {
    return this.request({ type: 'call', name, input }) as Promise<Output<Name>>;
  }

  publish(template: Template, key: string): Promise<Output<'publish'>> {
    return this.request({ type: 'publish', template, key });
  }

  recall(query: { agent?: string; slug?: string }): Promise<LocalResults['recall']> {
    return this.request({ type: 'recall', ...query });
  }

  async memorize(note: { agent?: string; slug: string; value: string | null }): Promise<void> {
    await this.request({ type: 'memorize', ...note });
  }

  async request<Message extends LocalMessage>(message: Message): Promise<LocalResults[Message['type']]> {
    const { home, name, thread } = this.shell;
    const reply = await askHost(
      home,
      { agent: this.pubkey, thread, message },
      MOVES_FILES.includes(message.type) ? Math.max(this.#timeoutMs, FILE_PATIENCE) : this.#timeoutMs,
      (where) =>
        `This runs as the agent ${name}, whose host does not answer ${where}. Its owner can start the host with \`wilco up\`.`,
    );
    this.#skew = reply.now - Date.now();
    return reply.result as LocalResults[Message['type']];
  }
}
