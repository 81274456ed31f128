// A final message is written to disk before it is sent, and stays there until the relay has it. The file is flushed
// only if the relay is slow to confirm (answer-sender.ts).
import { existsSync, rmSync } from 'node:fs';
import type { Logger } from 'pino';
import { z } from 'zod';
import { type FlushOptions, fileSizeOf, listFolder, readJson, writeJson } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import { hex64 } from '../../protocol/event.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import { randomHex } from '../../protocol/keys.ts';
import { channelSchema } from '../../protocol/shapes.ts';
import { turnUsageSchema } from '../../protocol/usage.ts';

/** `data` is base64. */
const answerFileSchema = z.object({ name: z.string(), type: z.string(), data: z.string() });
export type AnswerFile = z.infer<typeof answerFileSchema>;

const outboxItemSchema = z.object({
  /**
   * The file's name. Each event's write key is derived from it, so the key stays the same when the event is re-signed.
   */
  id: z.string().regex(/^[0-9a-f]{32}$/),
  agent: hex64,
  delivery: hex64,
  attempt: z.int().positive(),
  channel: channelSchema.pick({ id: true, type: true, pubkeys: true }),
  thread: hex64,
  task: hex64.optional(),
  usage: turnUsageSchema.optional(),
  request: z.object({ id: hex64, delivery: hex64 }).nullable(),
  /** The request's author, or the chain's origin if there is no request. */
  sender: z.object({ name: z.string(), pubkey: hex64 }),
  text: z.string(),
  files: z.array(answerFileSchema).default([]),
  /** Whether it reports on background work, so that nobody is waiting for it and its reader needs a mention. */
  isFollowUp: z.boolean().default(false),
});
export type OutboxItem = z.infer<typeof outboxItemSchema>;

export const senderOf = ({ request, origin }: Turn): OutboxItem['sender'] => ({
  name: request?.from ?? origin.name,
  pubkey: request?.pubkey ?? origin.pubkey,
});

export function createOutboxItem(turn: Turn, text: string, files: AnswerFile[] = []): OutboxItem {
  const { agent, delivery, attempt, channel, thread, task, request } = turn;
  return {
    id: randomHex(16),
    agent,
    delivery,
    attempt,
    channel: { id: channel.id, type: channel.type, pubkeys: channel.pubkeys },
    thread,
    task,
    request: request && { id: request.id, delivery: request.delivery },
    sender: senderOf(turn),
    text,
    files,
    isFollowUp: turn.followUp !== undefined,
  };
}

export const listOutboxFiles = (home: Home): string[] =>
  listFolder(home.path('outbox')).flatMap((name) => (name.endsWith('.json') ? home.path('outbox', name) : []));

export const readOutboxFile = (path: string): OutboxItem | undefined =>
  fileSizeOf(path) === 0 ? undefined : readJson(path, outboxItemSchema);

/** A power cut before the flush leaves an empty file. The relay then offers that turn again. */
function readItem(path: string): OutboxItem | undefined {
  if (fileSizeOf(path) === 0) rmSync(path);
  return readOutboxFile(path);
}

/** Disk errors are logged and not thrown, because the message can still be posted from memory. */
export class Outbox {
  readonly #home: Home;
  readonly #log: Logger;

  constructor(home: Home, log: Logger) {
    this.#home = home;
    this.#log = log;
  }

  list(): OutboxItem[] {
    return listOutboxFiles(this.#home).flatMap((path) => this.#tryOrLog('read', () => readItem(path)) ?? []);
  }

  save(item: OutboxItem, { flush = true }: FlushOptions = {}): void {
    const path = this.pathOf(item);
    // A file from an earlier run may already be flushed, so an unflushed write must not replace it.
    if (flush || !existsSync(path)) this.#tryOrLog('write', () => writeJson(path, item, { flush }));
  }

  remove(item: OutboxItem): void {
    this.#tryOrLog('remove', () => rmSync(this.pathOf(item), { force: true }));
  }

  pathOf({ id }: OutboxItem): string {
    return this.#home.path('outbox', `${id}.json`);
  }

  #tryOrLog<Result>(verb: string, action: () => Result): Result | undefined {
    try {
      return action();
    } catch (err) {
      this.#log.error({ err }, `Cannot ${verb} an outbox file.`);
      return undefined;
    }
  }
}
