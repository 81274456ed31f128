// The slash commands that a runtime offers, and the requests that name one.
import type { AvailableCommand } from '@agentclientprotocol/sdk';
import { readOwnerKeys } from '../../../home/pairing.ts';
import { digest } from '../../../protocol/event.ts';
import { type SlashCommand, slashCommandsSchema } from '../../../protocol/hosting.ts';
import { SECOND } from '../../../protocol/time.ts';
import { settlesWithin } from '../../core/clock.ts';
import { createStoredValue, type StoredValue } from '../../core/records.ts';
import { isForOwner } from '../../memory/memory.ts';
import type { RuntimeDeps } from '../process/process.ts';
import type { BriefedTurn } from '../runtime.ts';
import { stripControlCodes } from './escapes.ts';

/** A runtime lists its commands soon after a session opens, or never. */
const LIST_TIMEOUT_MS = 5 * SECOND;
const MAX_COMMANDS = 500;
const MAX_DESCRIPTION_LENGTH = 160;
const NAME = /^[\p{L}\d$_][\p{L}\d$_:.-]{0,99}$/u;
const REQUEST = /^\s*(?:(?:@(?<handle>[\w-]+)|nostr:npub1\w+)[\s,:]+)?(?<text>\/(?<name>\S+).*)$/s;

export interface CommandRequest {
  name: string;
  /** The command and its arguments. */
  text: string;
}

/** What the request would run, if the runtime has such a command. */
export function findCommandRequest(
  { request, results, corrections }: BriefedTurn,
  agent: string,
): CommandRequest | undefined {
  if (!request || results.length + corrections.length > 0) return undefined;
  const { handle = agent, name = '', text = '' } = REQUEST.exec(request.text)?.groups ?? {};
  return handle.toLowerCase() === agent && NAME.test(name) ? { name, text: text.trimEnd() } : undefined;
}

/**
 * Commands such as /mode and /logout bypass approvals, so the owner must have signed the text itself, with their current
 * key. The owner's other agents do not count, and nor does a workflow, which can copy its text from elsewhere.
 */
export function mayRunCommands(turn: BriefedTurn, { home, agent }: RuntimeDeps): boolean {
  const { request } = turn;
  const owner = readOwnerKeys(home, agent);
  if (!request || request.workflow || !isForOwner(agent, owner, turn)) return false;
  return request.proofs.every(({ event }) => event.pubkey === owner.current);
}

/** The list that the agent's runtime last sent. It is of no use once the agent has another runtime or directory. */
export function storedCommands({ home, agent, log }: RuntimeDeps): StoredValue<SlashCommand[]> {
  const source = digest(JSON.stringify([agent.runtime.command, agent.cwd, agent.profile])).slice(0, 16);
  return createStoredValue(
    home.path('sessions', agent.key.pubkey, `commands-${source}.json`),
    slashCommandsSchema,
    log,
  );
}

const shorten = (text: string): string => stripControlCodes(text.slice(0, MAX_DESCRIPTION_LENGTH).replace(/\s+/g, ' '));

const toSlashCommands = (commands: AvailableCommand[]): SlashCommand[] =>
  commands
    .map(({ name, description, input }) => ({
      name: name.replace(/^\//, ''),
      description: shorten(description),
      hint: input ? shorten(input.hint) : null,
    }))
    .filter(({ name }) => NAME.test(name))
    .slice(0, MAX_COMMANDS);

export class SessionCommands {
  readonly #deps: RuntimeDeps;
  readonly #bySession = new Map<string, SlashCommand[]>();
  readonly #waiting = new Map<string, () => void>();
  #lastStored: string | undefined;

  constructor(deps: RuntimeDeps) {
    this.#deps = deps;
  }

  set(sessionId: string, given: AvailableCommand[]): void {
    const commands = toSlashCommands(given);
    this.#bySession.set(sessionId, commands);
    this.#waiting.get(sessionId)?.();
    const json = JSON.stringify(commands);
    if (json !== this.#lastStored) storedCommands(this.#deps).write(commands);
    this.#lastStored = json;
  }

  /** Waits for the list of a session that has only just opened. */
  async of(sessionId: string): Promise<SlashCommand[]> {
    if (!this.#bySession.has(sessionId)) {
      const listed = new Promise<void>((resolve) => this.#waiting.set(sessionId, resolve));
      await settlesWithin(this.#deps.clock, LIST_TIMEOUT_MS, listed);
      this.#waiting.delete(sessionId);
    }
    const commands = this.#bySession.get(sessionId) ?? storedCommands(this.#deps).read() ?? [];
    this.#bySession.set(sessionId, commands);
    return commands;
  }

  forget(sessionId: string): void {
    this.#bySession.delete(sessionId);
  }
}
