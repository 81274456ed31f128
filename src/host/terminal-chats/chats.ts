// The chats of one host: who is present, who comes back, and who has gone.
import type { Logger } from 'pino';
import { ownerOf } from '../../home/agents.ts';
import { type ChatRecord, forgetChat, readChat, saveChat, sessionsOf } from '../../home/chats.ts';
import type { Home } from '../../home/home.ts';
import { attest } from '../../protocol/attestation.ts';
import type { ChatReport, ChatsReply } from '../../protocol/chat-reports.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { toHandle } from '../../protocol/handles.ts';
import { Key, randomHex } from '../../protocol/keys.ts';
import { RESUMABLE_FOR } from '../../protocol/terminal-chats.ts';
import { sleep } from '../core/clock.ts';
import { isSame, readProcessTable } from '../runtimes/process/process-table.ts';
import { Chat, type ChatParts, NO_CHANGES } from './chat.ts';

export interface ChatsParts extends Omit<ChatParts, 'save'> {
  home: Home;
  owner: string;
  log: Logger;
}

export type Arrival = Pick<ChatRecord, 'harness' | 'repository' | 'autonomy'>;

/** Room for "-claude-10" in a handle. */
const LONGEST_STEM = 22;

export class Chats {
  readonly #parts: ChatsParts;
  /** By public key. */
  readonly #present = new Map<string, Chat>();
  /** By session id. */
  readonly #left = new Map<string, ChatRecord>();

  constructor(parts: ChatsParts) {
    this.#parts = parts;
    for (const shelf of ['left', 'present'] as const) {
      for (const session of sessionsOf(parts.home, shelf)) {
        try {
          this.#load(readChat(parts.home, shelf, session));
        } catch (err) {
          parts.log.error({ err }, "Cannot read a chat's file.");
        }
      }
    }
  }

  /** Oldest first. */
  get all(): Chat[] {
    return [...this.#present.values()].sort((a, b) => a.record.joinedAt - b.record.joinedAt);
  }

  get(pubkey: string): Chat | undefined {
    return this.#present.get(pubkey);
  }

  withKey(key: string): Chat | undefined {
    return this.all.find(({ record }) => record.keys.includes(key));
  }

  leftWithKey(key: string): ChatRecord | undefined {
    return [...this.#left.values()].findLast(({ keys }) => keys.includes(key));
  }

  /** A chat is its owner's agent, and only their key can say so. */
  ownersKey(): Key {
    const { home, owner } = this.#parts;
    const key = home.findKey('identity');
    if (key?.pubkey === owner) return key;
    const fix = 'Run `wilco open` where it is, and `wilco login LINK` here.';
    throw new WilcoError('auth_error', `A chat joins under its owner's key, which is not in ${home.dir}. ${fix}`);
  }

  /** Makes a chat. The relay hears of it in the next heartbeat. */
  arrive(arrival: Arrival): Chat {
    const key = Key.generate();
    const stem = toHandle(toHandle(arrival.repository.name, 'repo').slice(0, LONGEST_STEM), 'repo');
    return this.admit({
      ...arrival,
      session: randomHex(8),
      name: `${stem}-${arrival.harness ?? 'chat'}`,
      ...{ pubkey: key.pubkey, nsec: key.exportNsec(), authTag: attest(this.ownersKey(), key.pubkey) },
      ...{ keys: [], process: null, env: {}, respondTo: 'owner', hadWaiter: false, everDelivered: false },
      ...{ pendingJoin: null, joinedAt: Date.now(), leftAt: null },
    });
  }

  /** Makes a record's chat present, for the first time or again. */
  admit(record: ChatRecord): Chat {
    const chat = this.#hold({ ...record, process: null, pendingJoin: record.pendingJoin ?? NO_CHANGES, leftAt: null });
    this.#left.delete(record.session);
    return chat;
  }

  /** A chat that is not `resumable` is forgotten. */
  leave(chat: Chat, { resumable = true, dismissed = false } = {}): void {
    const { pubkey, session } = chat.record;
    if (!this.#present.delete(pubkey)) return;
    chat.waker.dismiss();
    this.#parts.onChange();
    if (resumable) {
      chat.update({ leftAt: Date.now(), dismissed });
      this.#left.set(session, chat.record);
    } else forgetChat(this.#parts.home, session);
  }

  /** Lets go of those whose process has died, and moves the others' clocks on. */
  async review(): Promise<void> {
    const watched = this.all.flatMap((chat) => (chat.record.process ? [{ chat, process: chat.record.process }] : []));
    const table = watched.length > 0 ? await readProcessTable() : [];
    for (const { chat, process } of watched)
      if (chat.record.process === process && !table.some((row) => isSame(row, process))) this.leave(chat);
    for (const chat of this.all) chat.review();
  }

  async watch(everyMs: number, signal: AbortSignal): Promise<void> {
    const { clock, log } = this.#parts;
    while (!signal.aborted) {
      await sleep(clock, everyMs, signal);
      await this.review().catch((err) => log.error({ err }, 'Cannot tell which chats still run.'));
    }
  }

  report(): ChatReport[] {
    return this.all.map((chat) => chat.report());
  }

  apply(sent: ChatReport[], { present, refused }: ChatsReply): void {
    for (const report of sent) {
      const chat = this.#present.get(report.agent);
      if (!chat) continue;
      const news = present.find(({ agent }) => agent === report.agent);
      chat.refusal = refused.find(({ agent }) => agent === report.agent)?.why ?? null;
      if (news) chat.learn(report, news);
      else if (chat.record.pendingJoin === null) this.leave(chat, { dismissed: true });
    }
  }

  #load(record: ChatRecord | undefined): void {
    if (!record || ownerOf(record) !== this.#parts.owner) return;
    if (record.leftAt === null) this.#hold(record);
    else if (record.leftAt > Date.now() - RESUMABLE_FOR) this.#left.set(record.session, record);
    else forgetChat(this.#parts.home, record.session);
  }

  /** Trouble with the disk is logged and goes no further: the chat works for as long as the host runs. */
  #hold(record: ChatRecord): Chat {
    const { home, log } = this.#parts;
    const save = (changed: ChatRecord): void => {
      try {
        saveChat(home, changed);
      } catch (err) {
        log.error({ err }, "Cannot write a chat's file.");
      }
    };
    const chat = new Chat(record, { ...this.#parts, save });
    this.#present.set(record.pubkey, chat);
    return chat;
  }
}
