// Decides whom each part of a runtime's output is for: a turn's prompt, the runtime's own work, or only the log.
import { appendErrorLog } from '../../core/log-files.ts';
import type { RuntimeDeps } from '../process/process.ts';
import type { Background } from './background/background.ts';
import { toOneLine } from './errors.ts';
import type { Listener } from './listener.ts';
import type { Sessions } from './sessions.ts';
import type { AcpTurn } from './turn.ts';
import type { OutputListener, Unread } from './wire/connect.ts';
import { isTaskUpdate, type Update } from './wire/updates.ts';

/** For each process. The rest are only counted, in their turns' transcripts. */
const MAX_LOGGED_LINES = 1000;
const MAX_UNREAD_LENGTH = 2000;

export interface RouterDeps extends RuntimeDeps {
  turns: ReadonlySet<AcpTurn>;
  background: Background;
  /** Undefined until the handshake is done. */
  sessions(): Sessions | undefined;
  /** The turn may have lost a part of its answer. */
  onDamage(turn: AcpTurn): void;
}

export class Router implements OutputListener {
  readonly #deps: RouterDeps;
  #loggedLines = 0;

  constructor(deps: RouterDeps) {
    this.#deps = deps;
  }

  onUpdate(sessionId: string, update: Update): void {
    const [sessions, watch] = [this.#deps.sessions(), this.#deps.background.get(sessionId)];
    const listener = watch?.ownTurn ? undefined : this.#promptIn(sessionId);
    const isReplay = sessions?.recordUpdate(sessionId);
    if (isTaskUpdate(update)) {
      watch?.onTask(update);
      return;
    }
    if (update.sessionUpdate === 'available_commands_update')
      sessions?.commands.set(sessionId, update.availableCommands);
    if (listener) listener.onUpdate(update);
    else if (!isReplay && !watch?.onUpdate(update) && ['agent_message_chunk', 'notice'].includes(update.sessionUpdate))
      this.#log('outside any turn', JSON.stringify(update));
  }

  onUnread({ isNeeded, sessionId, text: whole }: Unread): void {
    const { turns, background } = this.#deps;
    const text = whole.slice(0, MAX_UNREAD_LENGTH);
    this.#log(isNeeded ? 'a damaged frame' : 'not understood', text);
    // Damage can alter the session's id too.
    const isKnown = sessionId !== undefined && (this.#promptIn(sessionId) ?? background.get(sessionId)) !== undefined;
    for (const turn of turns) {
      if (isKnown && turn.listener?.options.session.id !== sessionId) continue;
      turn.listener?.countUnread(text);
      if (isNeeded && this.#deps.sessions()) this.#deps.onDamage(turn);
    }
    for (const watch of isKnown ? [background.get(sessionId)] : background.all) {
      watch?.ownTurn?.listener.countUnread(text);
      if (isNeeded) (isKnown && !this.#promptIn(sessionId) ? watch?.open() : watch?.ownTurn)?.onDamage();
    }
  }

  /** Passes a request to whoever follows its session. Undefined if nobody does. */
  serve<Reply>(sessionId: string, request: (listener: Listener) => Promise<Reply>): Promise<Reply> | undefined {
    const [watch, listener] = [this.#deps.background.get(sessionId), this.#promptIn(sessionId)];
    return listener && !watch?.ownTurn ? request(listener) : watch?.open()?.serve(request);
  }

  #promptIn(sessionId: string): Listener | undefined {
    return [...this.#deps.turns].find(({ listener }) => listener?.options.session.id === sessionId)?.listener;
  }

  #log(what: string, text: string): void {
    const { home, agent, log } = this.#deps;
    if (++this.#loggedLines > MAX_LOGGED_LINES) return;
    appendErrorLog(home, agent.name, `[standard output, ${what}] ${toOneLine(text)}\n`, log);
  }
}
