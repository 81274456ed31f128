// What the host does about a hook's event: which chat it is from, and what that chat is told.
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
  heartbeat: Pick<Heartbeat, 'hurry' | 'caughtUp'>;
  /** A new chat's level, where its variables name none. */
  autonomy: Autonomy;
  relayTime(): number;
}

/** How long a hook waits for news from the relay. It has patience for three times as long. */
const PATIENCE = 1000;
const KEPT_VARIABLES = ['PATH', 'HOME', 'CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'GEMINI_CLI_HOME'];

/** A typed prompt shows that a conversation which ended in one terminal is open in another. */
function bringsBack(event: ChatEvent, { dismissed }: ChatRecord): boolean {
  if (event.type === 'start') return event.source !== 'compact';
  return event.type === 'prompt' && event.typed && !dismissed;
}

export class Hooks {
  readonly #parts: HooksParts;
  /** The keys of conversations that this host's own runtimes have. */
  readonly #hosted = new Set<string>();

  constructor(parts: HooksParts) {
    this.#parts = parts;
  }

  async hear(request: HookRequest): Promise<HookOutput> {
    const { chats, heartbeat } = this.#parts;
    const heard = readPayload(request.payload);
    const { event } = heard;
    if (event.type === 'end') return this.#end(heard.key, event.goesOn);
    const known = chats.withKey(heard.key);
    const isSettled = known?.record.harness === request.harness && event.type !== 'start';
    const { chat, warnings } = isSettled ? { chat: known, warnings: [] } : await this.#join(request, heard);
    if (!chat) return SILENCE;
    if (request.wait) return chat.wait(request.pid);

    // The relay sends no hint for what the chat itself has asked, which decides whether it may end its turn.
    if (event.type === 'stop') heartbeat.hurry();
    await heartbeat.caughtUp(PATIENCE);
    const lines = chat.hear(event);
    if (event.type === 'tool_start' || event.type === 'tool_end')
      return this.#aboutFiles(chat, heard, event.tool, lines);
    if (event.type !== 'start') return outputFor(heard, lines);
    const { name, session, pendingJoin } = chat.record;
    const refusal = chat.refusal === null ? [] : [`This chat cannot join: ${chat.refusal}`];
    const welcome = greeting(chat.news ?? { name, rooms: pendingJoin?.joins ?? [] }, session);
    return outputFor(
      heard,
      [welcome],
      [...warnings, ...refusal].map((warning) => `Wilco: ${warning}`),
    );
  }

  async #aboutFiles({ files, news, record }: Chat, heard: Heard, tool: ToolCall, nudge: string[]): Promise<HookOutput> {
    const touched = touchedBy(tool, heard.cwd);
    const { name, leases } = news ?? { name: record.name, leases: [] };
    const around = { name, leases, root: record.repository.root, now: this.#parts.relayTime() };
    if (heard.event.type === 'tool_end') return outputFor(heard, [...(await files.after(touched, around)), ...nudge]);
    // The person is told now. Gemini takes nothing for the model until the call has run, and Codex is told then too.
    const later = record.harness !== 'claude';
    const warnings = await files.before(touched, around, later);
    return outputFor(heard, later ? [] : warnings, warnings);
  }

  #end(key: string, goesOn: boolean): HookOutput {
    const chat = this.#parts.chats.withKey(key);
    this.#hosted.delete(key);
    // Codex ends a cleared conversation late, when the chat has long gone on under another key.
    if (chat?.record.keys.at(-1) !== key) return SILENCE;
    if (goesOn) chat.isBetween = true;
    else this.#parts.chats.leave(chat);
    return SILENCE;
  }

  /** The chat that a conversation goes on from, in the same process. Codex has all its chats in one. */
  #predecessor({ event }: Heard, harness: string, process: KnownProcess | null, root: string): Chat | undefined {
    // Where another event comes first, the host has missed the start.
    const source = event.type === 'start' ? event.source : undefined;
    if (source === 'startup' || !process) return undefined;
    if (harness === 'codex' && source !== 'clear' && source !== 'compact') return undefined;
    const fellows = this.#fellows(process).filter(({ record }) => record.harness === harness);
    const [only, ...others] = fellows.filter(({ record }) => harness !== 'codex' || record.repository.root === root);
    return fellows.find(({ isBetween }) => isBetween) ?? (others.length === 0 ? only : undefined);
  }

  /** An earlier conversation of a chat that goes on in another terminal is no longer that chat's. */
  #detach(key: string, process: KnownProcess | null): void {
    const chat = this.#parts.chats.withKey(key);
    if (!chat?.record.process || !process) return;
    const { keys, process: own } = chat.record;
    if (keys.at(-1) !== key && !isSame(own, process) && isAlive(own.pid))
      chat.update({ keys: keys.filter((other) => other !== key) });
  }

  #fellows(process: KnownProcess | null): Chat[] {
    return this.#parts.chats.all.filter(({ record }) => process && record.process && isSame(record.process, process));
  }

  /** Any event joins a chat that began before Wilco did, but few bring back one that has left. */
  async #join({ harness, pid, env, wait }: HookRequest, heard: Heard): Promise<{ chat?: Chat; warnings: string[] }> {
    const { chats, heartbeat } = this.#parts;
    const { key, event } = heard;
    const staysAway = (): boolean => {
      const left = chats.withKey(key) ? undefined : chats.leftWithKey(key);
      return left !== undefined && !bringsBack(event, left);
    };
    if (this.#hosted.has(key) || staysAway()) return { warnings: [] };
    const named = harness === 'claude' && env.CLAUDE_PID ? Number(env.CLAUDE_PID) : undefined;
    const [process, repository] = await Promise.all([harnessAbove(pid, named), repositoryOf(heard.cwd)]);
    if (process === 'hosted') this.#hosted.add(key);
    if (process === 'hosted' || staysAway()) return { warnings: [] };

    // From here on nothing waits, so two hooks of one chat cannot both make it.
    const asked = env.WILCO_AUTONOMY ? parseAutonomy(env.WILCO_AUTONOMY) : undefined;
    const autonomy = lowest(asked ?? this.#parts.autonomy, MOST_AUTONOMY[harness]);
    this.#detach(key, process);
    const left = chats.leftWithKey(key);
    const present =
      chats.withKey(key) ?? (left ? undefined : this.#predecessor(heard, harness, process, repository.root));
    // A waiter that has lost its host repeats the event that started it, which is old news.
    if (wait && present?.record.harness === harness && present.record.keys.includes(key))
      return { chat: present, warnings: [] };
    const chat = present ?? (left ? chats.admit(left) : chats.arrive({ harness, repository, autonomy }));
    for (const other of this.#fellows(process)) if (other !== chat && other.isBetween) chats.leave(other);
    chat.isBetween = false;

    const lists = [roomsOfRepository(repository), roomsListed(env.WILCO_ROOMS ?? '', 'WILCO_ROOMS')];
    // While the same chat goes on, rooms that it has left stay left, and its `cd` moves it to no other repository.
    const goesOn = present?.record.harness === harness;
    const joins = goesOn ? [] : lists.flatMap(({ rooms }) => rooms);
    const hasStrayed = goesOn && repository.name !== chat.record.repository.name;
    const level = Math.max(lowest(chat.record.autonomy, MOST_AUTONOMY[harness]), asked === undefined ? 0 : autonomy);
    chat.update({
      ...changed(chat.record, { joins }).fields,
      ...(!hasStrayed && { repository }),
      ...{ harness, process, autonomy: level as Autonomy, keys: withKey(chat.record.keys, key) },
      env: Object.fromEntries(Object.entries(env).filter(([name]) => KEPT_VARIABLES.includes(name))),
    });
    heartbeat.hurry();
    return { chat, warnings: lists.flatMap(({ warnings }) => warnings) };
  }
}
