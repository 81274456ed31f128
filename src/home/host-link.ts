import { once } from 'node:events';
import { Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import { jsonOf, type Template } from '../protocol/event.ts';
import type { Input, OperationName, Output } from '../protocol/operations.ts';
import { formatSpan, SECOND } from '../protocol/time.ts';
import type { AgentShell } from './agent-shell.ts';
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

/** An agent's end of the host's local socket. */
export class HostLink {
  readonly pubkey: string;
  readonly #shell: AgentShell;
  readonly #timeoutMs: number;
  #skew = 0;

  constructor(shell: AgentShell, timeoutMs = PATIENCE) {
    this.pubkey = shell.pubkey;
    this.#shell = shell;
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

  async request<Message extends LocalMessage>(message: Message): Promise<LocalResults[Message['type']]> {
    const answer = await this.#exchange({ agent: this.pubkey, thread: this.#shell.thread, message });
    const reply = jsonOf(localReplySchema).safeParse(answer).data;
    if (!reply) throw this.#unreachable('it hung up');
    if ('failure' in reply) {
      const { error, message, retryInMs } = reply.failure;
      throw new WilcoError(error, message, { retryInMs });
    }
    this.#skew = reply.now - Date.now();
    return reply.result as LocalResults[Message['type']];
  }

  async #exchange(request: LocalRequest): Promise<string> {
    const socket = new Socket();
    socket.setTimeout(this.#timeoutMs, () => socket.destroy(new Error(`no reply in ${formatSpan(this.#timeoutMs)}`)));
    try {
      await withSocketPath(this.#shell.home, (path) => once(socket.connect(path), 'connect'));
      return await text(socket.end(JSON.stringify(request)));
    } catch (error) {
      socket.destroy();
      throw this.#unreachable(messageOf(error));
    }
  }

  #unreachable(why: string): WilcoError {
    const { name, home } = this.#shell;
    const cause = `This runs as the agent ${name}, whose host does not answer at ${socketPath(home)} (${why}).`;
    return new WilcoError('network_error', `${cause} Its owner can start the host with \`wilco up\`.`);
  }
}
