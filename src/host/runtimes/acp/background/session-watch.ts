// Watches one session for what its runtime does by itself: its background tasks, and the turns that it starts.
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { TurnControl } from '../../runtime.ts';
import type { Listener, ListenerOptions } from '../listener.ts';
import { isFromSubagent } from '../quirks.ts';
import type { TaskUpdate } from '../wire/updates.ts';
import { OwnTurn, type OwnTurnDeps, QUIET_MS, STOPPED } from './own-turn.ts';
import { Tasks, type TasksDeps } from './tasks.ts';

const RUNNING_STATES = ['pending', 'running', 'paused'];

export class SessionWatch {
  readonly tasks: Tasks;
  readonly #deps: OwnTurnDeps;
  readonly #options: ListenerOptions;
  /** The last turn that ended well, or whose task has ended since. */
  #delivery: string;
  #prompt: { listener: Listener; delivery: string; stopLending?: () => void } | undefined;
  #ownTurn: OwnTurn | undefined;
  /** What trails a prompt that was cancelled or failed belongs to that prompt. */
  #hasEndedWell = false;
  #hasIds = false;
  #taskEndedAt = Number.NEGATIVE_INFINITY;

  constructor(deps: TasksDeps, options: ListenerOptions, delivery: string) {
    this.tasks = new Tasks(deps);
    this.#deps = deps;
    this.#options = { ...options, isCommand: false };
    this.#delivery = delivery;
  }

  /** The runtime takes a moment to react to the end of a task. */
  get isBusy(): boolean {
    const mayReact = this.#deps.clock.now() < this.#taskEndedAt + QUIET_MS;
    return this.tasks.deliveries.length > 0 || mayReact || Boolean(this.ownTurn?.isReported);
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
      this.#delivery = this.#prompt?.delivery ?? this.#delivery;
      this.tasks.start(id, name, this.#delivery);
    } else if (state !== undefined && !RUNNING_STATES.includes(state)) {
      this.#endTask(id, state);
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
    return this.ownTurn ?? (this.#hasEndedWell || this.tasks.deliveries.length > 0 ? this.#createOwnTurn() : undefined);
  }

  /** Tells the thread about any work that ended with the process. */
  onExit(): void {
    const own = this.ownTurn;
    const isCutShort = Boolean(own?.isReported && own.isWorking);
    own?.finish(isCutShort ? STOPPED : undefined);
    this.tasks.onExit({ isThreadTold: isCutShort });
  }

  #endTask(id: string, state: string): void {
    // A later request is about something else, so its answer is no report of this task.
    const isNoticed = (startedBy: string): boolean =>
      this.#prompt?.delivery === startedBy || Boolean(this.ownTurn || this.#options.quirks.reportsOwnTurns);
    const delivery = this.tasks.end(id, state, isNoticed);
    if (delivery === undefined) return;
    this.#delivery = delivery;
    this.#taskEndedAt = this.#deps.clock.now();
  }

  #createOwnTurn(): OwnTurn {
    this.tasks.forgetEnded();
    this.#ownTurn = new OwnTurn(this.#deps, this.#options, () => this.#delivery);
    return this.#ownTurn;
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
    if (this.ownTurn?.isReported) this.ownTurn.finish();
    // Work that has no turn yet, such as a subagent's, is shown in this one.
    const own = this.ownTurn ?? this.#createOwnTurn();
    own.taskId = taskId;
    own.report();
    // It began just as a prompt was sent, and the runtime will finish it first.
    if (this.#prompt) this.#prompt.stopLending = own.lend(this.#prompt.listener.control);
  }
}
