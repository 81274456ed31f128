// Encrypts all memory to the owner's current key, after a change that may have left them unable to read it.
import type { Logger } from 'pino';
import { reencryptMemory } from '../../client/memory.ts';
import type { Wilco } from '../../client/wilco.ts';
import { listAgentPubkeys, readAgent } from '../../home/agents.ts';
import { listChatSessions, readChat } from '../../home/chats.ts';
import type { Home } from '../../home/home.ts';
import { ownerKeysIn, type Pairing } from '../../home/pairing.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { hex64 } from '../../protocol/event.ts';
import { Key } from '../../protocol/keys.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Clock } from '../core/clock.ts';
import { createStoredValue, type StoredValue } from '../core/records.ts';
import { memoryCallerOf } from './memory.ts';

export interface ReencryptionDeps {
  home: Home;
  /** A client that acts as an agent. */
  connectAs(agent: Key): Wilco;
  clock: Pick<Clock, 'now'>;
  log: Logger;
}

const RETRY_DELAY_MS = 10 * SECOND;

/** Each file is read in its turn, so that a damaged one does not hold up the rest. */
function listKeyReaders(home: Home): Array<() => Key | undefined> {
  const chats = (['present', 'left'] as const).flatMap((folder) =>
    listChatSessions(home, folder).map((session) => () => {
      const chat = readChat(home, folder, session);
      return chat && Key.parse(chat.nsec);
    }),
  );
  return [...listAgentPubkeys(home).map((pubkey) => () => readAgent(home, pubkey)?.key), ...chats];
}

/** The file of an agent that was removed from another machine stays here. */
const isRemovedAgent = (error: unknown): boolean =>
  error instanceof WilcoError && error.code === 'auth_error' && !error.retryable;

export class Reencryption {
  readonly #deps: ReencryptionDeps;
  /** The last `reencryptFor` for which every agent was done. */
  readonly #marker: StoredValue<string>;
  #doneFor: string | undefined;
  #nextTryAt = Number.NEGATIVE_INFINITY;

  constructor(deps: ReencryptionDeps) {
    this.#deps = deps;
    this.#marker = createStoredValue(deps.home.path('run', 'reencrypted.json'), hex64, deps.log);
    this.#doneFor = this.#marker.read();
  }

  /** Call this after each accepted heartbeat. It never rejects. */
  async runIfDue(pairing: Pairing): Promise<void> {
    const { home, clock, log } = this.#deps;
    const { reencryptFor } = pairing;
    if (!reencryptFor || reencryptFor === this.#doneFor || clock.now() < this.#nextTryAt) return;
    this.#nextTryAt = Number.POSITIVE_INFINITY;
    let isDone = true;
    for (const readKey of listKeyReaders(home)) isDone = (await this.#tryAgent(readKey, pairing)) && isDone;
    this.#nextTryAt = clock.now() + (isDone ? 0 : RETRY_DELAY_MS);
    if (!isDone) return;
    this.#doneFor = reencryptFor;
    this.#marker.write(reencryptFor);
    log.info("The agents' memory is now encrypted to the owner's new key.");
  }

  async #tryAgent(readKey: () => Key | undefined, pairing: Pairing): Promise<boolean> {
    const { connectAs, log } = this.#deps;
    try {
      const key = readKey();
      if (key) await reencryptMemory(memoryCallerOf(key, ownerKeysIn(pairing), connectAs(key)));
      return true;
    } catch (err) {
      if (isRemovedAgent(err)) return true;
      log.warn({ err }, "Cannot encrypt an agent's memory to the owner's new key yet, and will retry.");
      return false;
    }
  }
}
