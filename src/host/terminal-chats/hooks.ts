// Handles hook events: finds or creates the chat that each event is from, and builds the reply.
import type { HookOutput, HookRequest } from '../../home/chat-messages.ts';
import type { ChatRecord } from '../../home/chats.ts';
import type { KnownProcess } from '../../home/processes.ts';
import { repositoryOf, roomsListed, roomsOfRepository } from '../../home/repository.ts';
import { type Autonomy, lowest, parseAutonomy } from '../../protocol/terminal-chats.ts';
import type { Heartbeat } from '../link/heartbeat.ts';
import { isSame } from '../runtimes/process/process-table.ts';
import { changed, withKey } from './changes.ts';
import type { Chat } from './chat.ts';
import type { Chats } from './chats.ts';
import {
  type ChatEvent,
  type Heard,
  MOST_AUTONOMY,
  outputFor,
  readPayload,
  SILENCE,
  type ToolCall,
} from './harnesses.ts';
import { harnessAbove, isAlive } from './processes.ts';
import { touchedBy } from './touched.ts';
import { greeting } from './words.ts';

export interface HooksParts {
  chats: Chats;
  heartbeat: Heartbeat;
  /** A new chat's autonomy level, unless its environment sets one. */
  autonomy: Autonomy;
  relayTime(): number;
}

/** How long to wait for an update from the relay. The hook itself times out after three times as long. */
const RELAY_WAIT_MS = 1000;
const STORED_VARIABLES = ['PATH', 'HOME', 'CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'GEMINI_CLI_HOME'];

/** Whether an event resumes a chat that left. A typed prompt means that it is open in another terminal. */
function resumesChat(event: ChatEvent, { dismissed }: ChatRecord): boolean {
  if (event.type === 'start') return event.source !== 'compact';
  return event.type === 'prompt' && event.typed && !dismissed;
}

export class Hooks {
  readonly #deps: HooksParts;
  /** The keys of conversations that belong to this host's own runtimes. */
  readonly #hosted = new Set<string>();

  constructor(deps: HooksParts) {
    this.#deps = deps;
  }

  async hear(request: HookRequest): Promise<HookOutput> {
    const { chats, heartbeat } = this.#deps;
    const hook = readPayload(request.payload);
    const { event } = hook;
    if (event.type === 'end') return this.#end(hook.key, event.goesOn);
    const known = chats.withKey(hook.key);
    const isJoined = known?.record.harness === request.harness && event.type !== 'start';
    const { chat, warnings } = isJoined ? { chat: known, warnings: [] } : await this.#join(request, hook);
    if (!chat) return SILENCE;
    if (request.wait) return chat.wait(request.pid);

    // The relay sends no hint for the chat's own asks, and those determine whether the chat may end its turn.
    if (event.type === 'stop') heartbeat.hurry();
    await heartbeat.caughtUp(RELAY_WAIT_MS);
    const lines = chat.hear(event);
    if (event.type === 'tool_start' || event.type === 'tool_end')
      return this.#handleToolEvent(chat, hook, event.tool, lines);
    if (event.type !== 'start') return outputFor(hook, lines);
    const { name, session, pendingJoin } = chat.record;
    const refusal = chat.refusal === null ? [] : [`This chat cannot join: ${chat.refusal}`];
    const welcome = greeting(chat.news ?? { name, rooms: pendingJoin?.joins ?? [] }, session);
    return outputFor(
      hook,
      [welcome],
      [...warnings, ...refusal].map((warning) => `Wilco: ${warning}`),
    );
  }

  async #handleToolEvent(
    { files, news, record }: Chat,
    hook: Heard,
    tool: ToolCall,
    nudge: string[],
  ): Promise<HookOutput> {
    const touched = touchedBy(tool, hook.cwd);
    const { name, leases } = news ?? { name: record.name, leases: [] };
    const context = { name, leases, root: record.repository.root, now: this.#deps.relayTime() };
    if (hook.event.type === 'tool_end') return outputFor(hook, [...(await files.after(touched, context)), ...nudge]);
    // Warn the user now. Gemini takes text for the model only after the call, and Codex is treated the same way.
    const defer = record.harness !== 'claude';
    const warnings = await files.before(touched, context, defer);
    return outputFor(hook, defer ? [] : warnings, warnings);
  }

  #end(key: string, hasNext: boolean): HookOutput {
    const chat = this.#deps.chats.withKey(key);
    this.#hosted.delete(key);
    // Codex ends a cleared conversation late, long after the chat has moved on to another key.
    if (chat?.record.keys.at(-1) !== key) return SILENCE;
    if (hasNext) chat.isBetween = true;
    else this.#deps.chats.leave(chat);
    return SILENCE;
  }

  /** Finds the chat that a new conversation continues in the same process. Codex runs all its chats in one process. */
  #findPredecessor({ event }: Heard, harness: string, process: KnownProcess | null, root: string): Chat | undefined {
    // If another event comes first, the host missed the start event.
    const source = event.type === 'start' ? event.source : undefined;
    if (source === 'startup' || !process) return undefined;
    if (harness === 'codex' && source !== 'clear' && source !== 'compact') return undefined;
    const chatsInProcess = this.#chatsInProcess(process).filter(({ record }) => record.harness === harness);
    const [only, ...others] = chatsInProcess.filter(
      ({ record }) => harness !== 'codex' || record.repository.root === root,
    );
    return chatsInProcess.find(({ isBetween }) => isBetween) ?? (others.length === 0 ? only : undefined);
  }

  /** If one of a chat's earlier conversations is resumed in another terminal, it no longer belongs to that chat. */
  #detach(key: string, process: KnownProcess | null): void {
    const chat = this.#deps.chats.withKey(key);
    if (!chat?.record.process || !process) return;
    const { keys, process: own } = chat.record;
    if (keys.at(-1) !== key && !isSame(own, process) && isAlive(own.pid))
      chat.update({ keys: keys.filter((other) => other !== key) });
  }

  #chatsInProcess(process: KnownProcess | null): Chat[] {
    return this.#deps.chats.all.filter(({ record }) => process && record.process && isSame(record.process, process));
  }

  /** Any event joins a chat that started before Wilco did, but only a few events resume a chat that has left. */
  async #join({ harness, pid, env, wait }: HookRequest, hook: Heard): Promise<{ chat?: Chat; warnings: string[] }> {
    const { chats, heartbeat } = this.#deps;
    const { key, event } = hook;
    const mustNotRejoin = (): boolean => {
      const left = chats.withKey(key) ? undefined : chats.leftWithKey(key);
      return left !== undefined && !resumesChat(event, left);
    };
    if (this.#hosted.has(key) || mustNotRejoin()) return { warnings: [] };
    const reportedPid = harness === 'claude' && env.CLAUDE_PID ? Number(env.CLAUDE_PID) : undefined;
    const [process, repository] = await Promise.all([harnessAbove(pid, reportedPid), repositoryOf(hook.cwd)]);
    if (process === 'hosted') this.#hosted.add(key);
    if (process === 'hosted' || mustNotRejoin()) return { warnings: [] };

    // Nothing below awaits, so two hooks from one chat cannot both create it.
    const asked = env.WILCO_AUTONOMY ? parseAutonomy(env.WILCO_AUTONOMY) : undefined;
    const autonomy = lowest(asked ?? this.#deps.autonomy, MOST_AUTONOMY[harness]);
    this.#detach(key, process);
    const left = chats.leftWithKey(key);
    const present =
      chats.withKey(key) ?? (left ? undefined : this.#findPredecessor(hook, harness, process, repository.root));
    // A waiter that lost its host repeats the event that started it, and that event was already handled.
    if (wait && present?.record.harness === harness && present.record.keys.includes(key))
      return { chat: present, warnings: [] };
    const chat = present ?? (left ? chats.admit(left) : chats.arrive({ harness, repository, autonomy }));
    for (const other of this.#chatsInProcess(process)) if (other !== chat && other.isBetween) chats.leave(other);
    chat.isBetween = false;

    const lists = [roomsOfRepository(repository), roomsListed(env.WILCO_ROOMS ?? '', 'WILCO_ROOMS')];
    // When the same chat continues, it does not rejoin rooms that it left, and `cd` does not change its repository.
    const isSameChat = present?.record.harness === harness;
    const joins = isSameChat ? [] : lists.flatMap(({ rooms }) => rooms);
    const isInOtherRepository = isSameChat && repository.name !== chat.record.repository.name;
    const level = Math.max(lowest(chat.record.autonomy, MOST_AUTONOMY[harness]), asked === undefined ? 0 : autonomy);
    chat.update({
      ...changed(chat.record, { joins }).fields,
      ...(!isInOtherRepository && { repository }),
      harness,
      process,
      autonomy: level as Autonomy,
      keys: withKey(chat.record.keys, key),
      env: Object.fromEntries(Object.entries(env).filter(([name]) => STORED_VARIABLES.includes(name))),
    });
    heartbeat.hurry();
    return { chat, warnings: lists.flatMap(({ warnings }) => warnings) };
  }
}
