import { once } from 'node:events';
import { Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import { jsonOf, type Template } from '../protocol/event.ts';
import type { Input, OperationName, Output } from '../protocol/operations/index.ts';
import { formatSpan, MINUTE, SECOND } from '../protocol/time.ts';
import type { AgentShell } from './agent-shell.ts';
import type { ChatCommand, ChatResults } from './chat-messages.ts';
import type { Home } from './home.ts';
import { connectThroughProxy } from './sandbox-channel.ts';
import { type LocalResults, localReplySchema, socketPath, withSocketPath } from './socket.ts';
import type { LocalMessage, LocalRequest } from './socket-requests.ts';

/** Longer than the host's timeout for the relay, so that a failing relay is not blamed on the host. */
const REQUEST_TIMEOUT_MS = 35 * SECOND;
const FILE_TIMEOUT_MS = 6 * MINUTE;
const FILE_TRANSFER_TYPES: ReadonlyArray<LocalMessage['type']> = ['upload', 'upload_content', 'download'];

/** Codex's own sandbox lets a command open no socket. */
const BLOCKED_BY_RUNTIME =
  "The runtime's own sandbox stops this command from reaching Wilco's host. Use Wilco's MCP tools, or run the command again with permission to leave that sandbox.";

type Address = Pick<AgentShell, 'home' | 'route'>;

async function connect({ home, route }: Address, timeoutMs: number): Promise<Socket> {
  if (route) return connectThroughProxy(route, AbortSignal.timeout(timeoutMs));
  const socket = new Socket();
  await withSocketPath(home, (path) => once(socket.connect(path), 'connect'));
  return socket;
}

async function exchange(address: Address, request: LocalRequest, timeoutMs: number): Promise<string> {
  const socket = await connect(address, timeoutMs);
  socket.setTimeout(timeoutMs, () => socket.destroy(new Error(`no reply in ${formatSpan(timeoutMs)}`)));
  try {
    socket.write(`${JSON.stringify(request)}\n`);
    return await text(socket);
  } finally {
    socket.destroy();
  }
}

/** `describeUnreachable` gives the error message for a host that does not reply. */
async function callHost(
  address: Address,
  request: LocalRequest,
  timeoutMs: number,
  describeUnreachable: (where: string) => string,
): Promise<{ result: unknown; now: number }> {
  const fail = (reason: string): never => {
    const where = address.route ? 'through the sandbox' : `at ${socketPath(address.home)}`;
    throw new WilcoError('network_error', describeUnreachable(`${where} (${reason})`));
  };
  const answer = await exchange(address, request, timeoutMs).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'EPERM' && !address.route) throw new WilcoError('network_error', BLOCKED_BY_RUNTIME);
    return fail(messageOf(error));
  });
  const reply = jsonOf(localReplySchema).safeParse(answer).data ?? fail('the connection closed');
  if (!('failure' in reply)) return reply;
  const { error, message, ...details } = reply.failure;
  throw new WilcoError(error, message, details);
}

/** Asks this home's host to join, change or list its terminal chats. */
export async function sendChatCommand<Command extends ChatCommand>(
  home: Home,
  command: Command,
  timeoutMs = REQUEST_TIMEOUT_MS,
): Promise<ChatResults[Command['type']]> {
  const describeUnreachable = (where: string): string =>
    `Terminal chats need a running host, but none answers ${where}. Run \`wilco up\`.`;
  return (await callHost({ home }, { order: command }, timeoutMs, describeUnreachable))
    .result as ChatResults[Command['type']];
}

/** An agent's end of the host's local socket. */
export class HostLink {
  readonly pubkey: string;
  readonly shell: AgentShell;
  readonly #timeoutMs: number;
  #clockSkewMs = 0;

  constructor(shell: AgentShell, timeoutMs = REQUEST_TIMEOUT_MS) {
    this.pubkey = shell.pubkey;
    this.shell = shell;
    this.#timeoutMs = timeoutMs;
  }

  /** The relay's time, estimated from the host's last reply. */
  now(): number {
    return Date.now() + this.#clockSkewMs;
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
    const { name, thread } = this.shell;
    const reply = await callHost(
      this.shell,
      { agent: this.pubkey, thread, message },
      FILE_TRANSFER_TYPES.includes(message.type) ? Math.max(this.#timeoutMs, FILE_TIMEOUT_MS) : this.#timeoutMs,
      (where) =>
        `This command runs as the agent ${name}, whose host does not answer ${where}. Its owner can start the host with \`wilco up\`.`,
    );
    this.#clockSkewMs = reply.now - Date.now();
    return reply.result as LocalResults[Message['type']];
  }
}
