// Handles hook events: finds or creates the chat that each event is from, and builds the reply.
import type { HookOutput, HookRequest } from '../../home/chat-messages.ts';
import type { ChatRecord } from '../../home/chats.ts';
import type { KnownProcess } from '../../home/processes.ts';
import { parseRoomList, readRepositoryRooms, repositoryOf } from '../../home/repository.ts';
import { type Autonomy, lowestAutonomy, parseAutonomy } from '../../protocol/terminal-chats.ts';
import type { Heartbeat } from '../link/heartbeat.ts';
import { isSameProcess } from '../runtimes/process/process-table.ts';
import { appendKey, applyChatChanges } from './changes.ts';
import type { Chat } from './chat.ts';
import type { ChatRegistry } from './chat-registry.ts';
import {
  buildHookOutput,
  type ChatEvent,
  type HookEvent,
  MAX_HARNESS_AUTONOMY,
  NO_OUTPUT,
  parseHookPayload,
  type ToolCall,
} from './harnesses.ts';
import { formatGreeting } from './nudge-text.ts';
import { findHarnessProcess, isAlive } from './processes.ts';
import { findTouchedFiles } from './touched-files.ts';

export interface HookHandlerDeps {
  chats: ChatRegistry;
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

export class HookHandler {
  readonly #deps: HookHandlerDeps;
  /** The keys of conversations that belong to this host's own runtimes. */
  readonly #hosted = new Set<string>();

  constructor(deps: HookHandlerDeps) {
    this.#deps = deps;
  }

  async handle(request: HookRequest): Promise<HookOutput> {
    const { chats, heartbeat } = this.#deps;
    const hook = parseHookPayload(request.payload);
    const { event } = hook;
    if (event.type === 'end') return this.#end(hook.key, event.hasNext);
    const known = chats.findByKey(hook.key);
    const isJoined = known?.record.harness === request.harness && event.type !== 'start';
    const { chat, warnings } = isJoined ? { chat: known, warnings: [] } : await this.#join(request, hook);
    if (!chat) return NO_OUTPUT;
    if (request.wait) return chat.waitForWake(request.pid);

    // The relay sends no hint for the chat's own asks, and those determine whether the chat may end its turn.
    if (event.type === 'stop') heartbeat.sendSoon();
    await heartbeat.waitForPending(RELAY_WAIT_MS);
    const lines = chat.handleEvent(event);
    if (event.type === 'tool_start' || event.type === 'tool_end')
      return this.#handleToolEvent(chat, hook, event.tool, lines);
    if (event.type !== 'start') return buildHookOutput(hook, lines);
    const { name, session, pendingJoin } = chat.record;
    const refusal = chat.refusal === null ? [] : [`This chat cannot join: ${chat.refusal}`];
    const welcome = formatGreeting(chat.lastUpdate ?? { name, rooms: pendingJoin?.joins ?? [] }, session);
    return buildHookOutput(
      hook,
      [welcome],
      [...warnings, ...refusal].map((warning) => `Wilco: ${warning}`),
    );
  }

  async #handleToolEvent(
    { files, lastUpdate, record }: Chat,
    hook: HookEvent,
    tool: ToolCall,
    nudge: string[],
  ): Promise<HookOutput> {
    const touched = findTouchedFiles(tool, hook.cwd);
    const { name, leases } = lastUpdate ?? { name: record.name, leases: [] };
    const context = { name, leases, root: record.repository.root, now: this.#deps.relayTime() };
    if (hook.event.type === 'tool_end')
      return buildHookOutput(hook, [...(await files.afterTool(touched, context)), ...nudge]);
    // Warn the user now. Gemini takes text for the model only after the call, and Codex is treated the same way.
    const defer = record.harness !== 'claude';
    const warnings = await files.beforeTool(touched, context, defer);
    return buildHookOutput(hook, defer ? [] : warnings, warnings);
  }

  #end(key: string, hasNext: boolean): HookOutput {
    const chat = this.#deps.chats.findByKey(key);
    this.#hosted.delete(key);
    // Codex ends a cleared conversation late, long after the chat has moved on to another key.
    if (chat?.record.keys.at(-1) !== key) return NO_OUTPUT;
    if (hasNext) chat.isBetweenConversations = true;
    else this.#deps.chats.leave(chat);
    return NO_OUTPUT;
  }

  /** Finds the chat that a new conversation continues in the same process. Codex runs all its chats in one process. */
  #findPredecessor(
    { event }: HookEvent,
    harness: string,
    process: KnownProcess | null,
    root: string,
  ): Chat | undefined {
    // If another event comes first, the host missed the start event.
    const source = event.type === 'start' ? event.source : undefined;
    if (source === 'startup' || !process) return undefined;
    if (harness === 'codex' && source !== 'clear' && source !== 'compact') return undefined;
    const chatsInProcess = this.#chatsInProcess(process).filter(({ record }) => record.harness === harness);
    const [only, ...others] = chatsInProcess.filter(
      ({ record }) => harness !== 'codex' || record.repository.root === root,
    );
    return (
      chatsInProcess.find(({ isBetweenConversations }) => isBetweenConversations) ??
      (others.length === 0 ? only : undefined)
    );
  }

  /** If one of a chat's earlier conversations is resumed in another terminal, it no longer belongs to that chat. */
  #detach(key: string, process: KnownProcess | null): void {
    const chat = this.#deps.chats.findByKey(key);
    if (!chat?.record.process || !process) return;
    const { keys, process: own } = chat.record;
    if (keys.at(-1) !== key && !isSameProcess(own, process) && isAlive(own.pid))
      chat.update({ keys: keys.filter((other) => other !== key) });
  }

  #chatsInProcess(process: KnownProcess | null): Chat[] {
    return this.#deps.chats.all.filter(
      ({ record }) => process && record.process && isSameProcess(record.process, process),
    );
  }

  /** Any event joins a chat that started before Wilco did, but only a few events resume a chat that has left. */
  async #join({ harness, pid, env, wait }: HookRequest, hook: HookEvent): Promise<{ chat?: Chat; warnings: string[] }> {
    const { chats, heartbeat } = this.#deps;
    const { key, event } = hook;
    const mustNotRejoin = (): boolean => {
      const left = chats.findByKey(key) ? undefined : chats.findLeftByKey(key);
      return left !== undefined && !resumesChat(event, left);
    };
    if (this.#hosted.has(key) || mustNotRejoin()) return { warnings: [] };
    const reportedPid = harness === 'claude' && env.CLAUDE_PID ? Number(env.CLAUDE_PID) : undefined;
    const [process, repository] = await Promise.all([findHarnessProcess(pid, reportedPid), repositoryOf(hook.cwd)]);
    if (process === 'hosted') this.#hosted.add(key);
    if (process === 'hosted' || mustNotRejoin()) return { warnings: [] };

    // Nothing below awaits, so two hooks from one chat cannot both create it.
    const asked = env.WILCO_AUTONOMY ? parseAutonomy(env.WILCO_AUTONOMY) : undefined;
    const autonomy = lowestAutonomy(asked ?? this.#deps.autonomy, MAX_HARNESS_AUTONOMY[harness]);
    this.#detach(key, process);
    const left = chats.findLeftByKey(key);
    const present =
      chats.findByKey(key) ?? (left ? undefined : this.#findPredecessor(hook, harness, process, repository.root));
    // A waiter that lost its host repeats the event that started it, and that event was already handled.
    if (wait && present?.record.harness === harness && present.record.keys.includes(key))
      return { chat: present, warnings: [] };
    const chat = present ?? (left ? chats.activate(left) : chats.create({ harness, repository, autonomy }));
    for (const other of this.#chatsInProcess(process))
      if (other !== chat && other.isBetweenConversations) chats.leave(other);
    chat.isBetweenConversations = false;

    const lists = [readRepositoryRooms(repository), parseRoomList(env.WILCO_ROOMS ?? '', 'WILCO_ROOMS')];
    // When the same chat continues, it does not rejoin rooms that it left, and `cd` does not change its repository.
    const isSameChat = present?.record.harness === harness;
    const joins = isSameChat ? [] : lists.flatMap(({ rooms }) => rooms);
    const isInOtherRepository = isSameChat && repository.name !== chat.record.repository.name;
    const level = Math.max(
      lowestAutonomy(chat.record.autonomy, MAX_HARNESS_AUTONOMY[harness]),
      asked === undefined ? 0 : autonomy,
    );
    chat.update({
      ...applyChatChanges(chat.record, { joins }).fields,
      ...(!isInOtherRepository && { repository }),
      harness,
      process,
      autonomy: level as Autonomy,
      keys: appendKey(chat.record.keys, key),
      env: Object.fromEntries(Object.entries(env).filter(([name]) => STORED_VARIABLES.includes(name))),
    });
    heartbeat.sendSoon();
    return { chat, warnings: lists.flatMap(({ warnings }) => warnings) };
  }
}
