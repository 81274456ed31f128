// A final message is on disk before it is sent, and stays there until the relay has it.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { z } from 'zod';
import { type Durability, namesIn, readJson, sizeOf, writeJson } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { hex64 } from '../../protocol/event.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import { randomHex } from '../../protocol/keys.ts';
import { channelSchema } from '../../protocol/shapes.ts';

const entrySchema = z.object({
  /** Names the file, and gives each event a write key that outlasts signing it again. */
  id: z.string().regex(/^[0-9a-f]{32}$/),
  agent: hex64,
  delivery: hex64,
  attempt: z.int().positive(),
  channel: channelSchema.pick({ id: true, type: true, pubkeys: true }),
  thread: hex64,
  request: z.object({ id: hex64, delivery: hex64 }).nullable(),
  /** The request's author, or the chain's origin if there is no request. */
  sender: z.object({ name: z.string(), pubkey: hex64 }),
  text: z.string(),
});
export type OutboxItem = z.infer<typeof entrySchema>;

export const senderOf = ({ request, origin }: Turn): OutboxItem['sender'] => ({
  name: request?.from ?? origin.name,
  pubkey: request?.pubkey ?? origin.pubkey,
});

export function outboxItemOf(turn: Turn, text: string): OutboxItem {
  const { agent, delivery, attempt, channel, thread, request } = turn;
  return {
    id: randomHex(16),
    agent,
    delivery,
    attempt,
    channel: { id: channel.id, type: channel.type, pubkeys: channel.pubkeys },
    thread,
    request: request && { id: request.id, delivery: request.delivery },
    sender: senderOf(turn),
    text,
  };
}

/** A power cut before the flush leaves an empty file. The relay hands that turn out again. */
function readEntry(path: string): OutboxItem | undefined {
  if (sizeOf(path) === 0) rmSync(path);
  return readJson(path, entrySchema);
}

/** Trouble with the disk is logged and goes no further, since the message can still be posted from memory. */
export class Outbox {
  readonly #home: Home;
  readonly #log: Logger;

  constructor(home: Home, log: Logger) {
    this.#home = home;
    this.#log = log;
  }

  list(): OutboxItem[] {
    const dir = this.#home.path('outbox');
    const names = namesIn(dir).filter((name) => name.endsWith('.json'));
    return names.flatMap((name) => this.#attempt('read', () => readEntry(join(dir, name))) ?? []);
  }

  save(entry: OutboxItem, { flush = true }: Durability = {}): void {
    const path = this.pathOf(entry);
    // One that an earlier run left may be flushed already.
    if (flush || !existsSync(path)) this.#attempt('write', () => writeJson(path, entry, { flush }));
  }

  remove(entry: OutboxItem): void {
    this.#attempt('remove', () => rmSync(this.pathOf(entry), { force: true }));
  }

  pathOf({ id }: OutboxItem): string {
    return this.#home.path('outbox', `${id}.json`);
  }

  #attempt<Result>(verb: string, act: () => Result): Result | undefined {
    try {
      return act();
    } catch (err) {
      this.#log.error({ err }, `Cannot ${verb} a file of the outbox.`);
      return undefined;
    }
  }
}
