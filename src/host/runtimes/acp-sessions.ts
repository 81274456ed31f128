// One ACP session serves one thread.
import type { ClientContext, McpServer } from '@agentclientprotocol/sdk';
import type { Logger } from 'pino';
import { digest } from '../../protocol/event.ts';
import type { Result, Said, Turn } from '../../protocol/internal.ts';
import { toAnswer } from '../parts.ts';
import type { Seen } from '../prompt.ts';

/** The modes of Claude, Gemini and Codex in which the client is asked, and no model judges a tool call. */
const ASKING_MODES = ['default', 'workspace-write'];
/** A session can cost a process, and a busy agent never sleeps. */
const KEPT_SESSIONS = 16;

/** An edit makes a message new again. */
const fingerprint = (item: Said | Result): string =>
  'ask' in item ? item.ask + item.state : digest(item.id + item.text);

export class Session {
  readonly id: string;
  readonly #shown = new Set<string>();
  readonly #said = new Set<string>();

  constructor(id: string) {
    this.id = id;
  }

  /** Undefined until the session has finished a turn. */
  memoryOf(agent: string): Seen | undefined {
    if (this.#said.size === 0) return undefined;
    const isOwn = ({ pubkey, text }: Said): boolean => pubkey === agent && this.#said.has(digest(text));
    return (item) => this.#shown.has(fingerprint(item)) || ('text' in item && isOwn(item));
  }

  remember({ context, request, results, earlierResults }: Turn, finalText: string): void {
    for (const item of [...context, request, ...earlierResults, ...results])
      if (item) this.#shown.add(fingerprint(item));
    this.#said.add(digest(toAnswer(finalText)));
  }
}

interface SessionsOptions {
  cwd: string;
  canClose: boolean;
  log: Logger;
  mcpServers(thread: string): McpServer[];
}

export class Sessions {
  readonly #agent: ClientContext;
  readonly #cwd: string;
  readonly #canClose: boolean;
  readonly #log: Logger;
  readonly #mcpServers: SessionsOptions['mcpServers'];
  /** The sessions that no turn is using, by thread, the longest unused first. */
  readonly #resting = new Map<string, Session>();

  constructor(agent: ClientContext, { cwd, canClose, log, mcpServers }: SessionsOptions) {
    this.#agent = agent;
    this.#cwd = cwd;
    this.#canClose = canClose;
    this.#log = log;
    this.#mcpServers = mcpServers;
  }

  /** Lends a thread's session to one turn. */
  async use<Result>(thread: string, work: (session: Session) => Promise<Result>): Promise<Result> {
    const session = this.#resting.get(thread) ?? (await this.#open(thread));
    this.#resting.delete(thread);
    try {
      return await work(session);
    } finally {
      this.#resting.set(thread, session);
      if (this.#canClose) this.#closeOldest();
    }
  }

  async #open(thread: string): Promise<Session> {
    const { sessionId, modes } = await this.#agent.request('session/new', {
      cwd: this.#cwd,
      mcpServers: this.#mcpServers(thread),
    });
    const modeId = ASKING_MODES.find((mode) => modes?.availableModes.some(({ id }) => id === mode));
    if (modeId && modeId !== modes?.currentModeId) await this.#agent.request('session/set_mode', { sessionId, modeId });
    return new Session(sessionId);
  }

  #closeOldest(): void {
    for (const [thread, { id }] of [...this.#resting].slice(0, -KEPT_SESSIONS)) {
      this.#resting.delete(thread);
      this.#agent
        .request('session/close', { sessionId: id })
        .catch((err) => this.#log.warn({ err }, 'Cannot close a session.'));
    }
  }
}
