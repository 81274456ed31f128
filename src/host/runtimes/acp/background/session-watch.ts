// Watches one session for what its runtime does by itself: its background tasks, and the turns that it starts.
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { TurnControl } from '../../runtime.ts';
import { toOneLine } from '../errors.ts';
import type { Listener, ListenerOptions } from '../listener.ts';
import { isFromSubagent } from '../quirks.ts';
import type { TaskUpdate } from '../wire/updates.ts';
import { OwnTurn, type OwnTurnDeps, QUIET_MS, unfinished } from './own-turn.ts';

const RUNNING_STATES = ['pending', 'running', 'paused'];
const MAX_TASKS = 1000;

export class SessionWatch {
  readonly #deps: OwnTurnDeps;
  readonly #options: ListenerOptions;
  /** The names of the running tasks, by id. */
  readonly #tasks = new Map<string, string>();
  /** The last turn that ended well or started a task. */
  #delivery: string;
  #prompt: { listener: Listener; delivery: string; stopLending?: () => void } | undefined;
  #ownTurn: OwnTurn | undefined;
  /** What trails a prompt that was cancelled or failed belongs to that prompt. */
  #hasEndedWell = false;
  #hasIds = false;
  #taskEndedAt = Number.NEGATIVE_INFINITY;

  constructor(deps: OwnTurnDeps, options: ListenerOptions, delivery: string) {
    this.#deps = deps;
    this.#options = { ...options, isCommand: false };
    this.#delivery = delivery;
  }

  /** The runtime takes a moment to react to the end of a task. */
  get isBusy(): boolean {
    const mayReact = this.#deps.clock.now() < this.#taskEndedAt + QUIET_MS;
    return this.#tasks.size > 0 || mayReact || Boolean(this.ownTurn?.isReported);
  }

  /** The runtime's own work, if the session's updates are now about that and not about a prompt. */
  get ownTurn(): OwnTurn | undefined {
    return this.#ownTurn?.isOver ? undefined : this.#ownTurn;
  }

  /** Waits until a prompt can be sent without mixing its answer with the runtime's own. */
  async untilFree(control: TurnControl): Promise<void> {
    for (let own = this.ownTurn; own?.isReported && !control.signal.aborted; own = this.ownTurn) {
      const stopLending = own.lend(control);
      await own.untilOver(control.signal);
      stopLending();
    }
  }

  onPrompt(listener: Listener, delivery = this.#delivery): void {
    this.ownTurn?.finish();
    this.#prompt = { listener, delivery };
  }

  onPromptEnd(hasEndedWell: boolean): void {
    const prompt = this.#prompt;
    if (!prompt) return;
    prompt.stopLending?.();
    this.#hasEndedWell = hasEndedWell;
    this.#hasIds ||= prompt.listener.transcript.hasIds;
    if (hasEndedWell) this.#delivery = prompt.delivery;
    this.#prompt = undefined;
  }

  onTask({ sessionUpdate, asyncTaskId: id, taskType, name, state }: TaskUpdate): void {
    if (sessionUpdate === 'async_task_spawned' && taskType === 'turn') {
      this.#startOwnTurn(id);
    } else if (sessionUpdate === 'async_task_spawned') {
      if (this.#tasks.size < MAX_TASKS) this.#tasks.set(id, toOneLine(name ?? 'a task'));
      this.#delivery = this.#prompt?.delivery ?? this.#delivery;
    } else if (state !== undefined && !RUNNING_STATES.includes(state)) {
      if (this.#tasks.delete(id)) this.#taskEndedAt = this.#deps.clock.now();
      if (this.ownTurn?.taskId !== id) return;
      this.ownTurn.onTaskEnd(state);
      // What comes next answers the prompt.
      if (this.#prompt) this.ownTurn.finish();
    }
  }

  /** Takes an update that is for no prompt. Returns false if the update is no part of any work. */
  onUpdate(update: SessionUpdate): boolean {
    const isText = update.sessionUpdate === 'agent_message_chunk' && !this.#isRuntimeText(update);
    const isCall = update.sessionUpdate === 'tool_call';
    const own = this.ownTurn ?? (isText || isCall ? this.open() : undefined);
    own?.onUpdate(update);
    if ((isText && !isFromSubagent(update)) || (isCall && !this.#options.quirks.reportsOwnTurns)) own?.report();
    return own !== undefined;
  }

  /** The runtime's own work, which starts now if there is none. Undefined if no such work can be expected. */
  open(): OwnTurn | undefined {
    if (!this.ownTurn && (this.#hasEndedWell || this.#tasks.size > 0))
      this.#ownTurn = new OwnTurn(this.#deps, this.#options, this.#delivery);
    return this.ownTurn;
  }

  /** Tells the thread about any work that ended with the process. */
  onExit(): void {
    const names = [...this.#tasks.values()].join(', ');
    const why = toOneLine(`my runtime was stopped${names === '' ? '' : `, and with it: ${names}`}`);
    const own = this.ownTurn;
    this.#tasks.clear();
    own?.finish(own.isWorking || names !== '' ? why : undefined);
    if (own?.isReported || names === '') return;
    this.#deps.onFollowUp({ delivery: this.#delivery, run: async () => unfinished(why), dispose: () => undefined });
  }

  #isRuntimeText(update: Extract<SessionUpdate, { sessionUpdate: 'agent_message_chunk' }>): boolean {
    const { banner, quirks } = this.#options;
    const text = update.content.type === 'text' ? update.content.text : undefined;
    if (this.#hasIds && !update.messageId) return true;
    return (
      text !== undefined && (text.trim() === '' || text === banner || Boolean(quirks.isNotice?.(text, update._meta)))
    );
  }

  #startOwnTurn(taskId: string): void {
    this.ownTurn?.finish();
    const own = new OwnTurn(this.#deps, this.#options, this.#delivery);
    this.#ownTurn = own;
    own.taskId = taskId;
    own.report();
    // It began just as a prompt was sent, and the runtime will finish it first.
    if (this.#prompt) this.#prompt.stopLending = own.lend(this.#prompt.listener.control);
  }
}
