// The chats on one host: those that are present, and those that have left and may be resumed.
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

/** Leaves space for a suffix like "-claude-10" in a handle. */
const MAX_STEM_LENGTH = 22;

export class Chats {
  readonly #deps: ChatsParts;
  /** By public key. */
  readonly #present = new Map<string, Chat>();
  /** By session id. */
  readonly #left = new Map<string, ChatRecord>();

  constructor(deps: ChatsParts) {
    this.#deps = deps;
    for (const folder of ['left', 'present'] as const) {
      for (const session of sessionsOf(deps.home, folder)) {
        try {
          this.#load(readChat(deps.home, folder, session));
        } catch (err) {
          deps.log.error({ err }, "Cannot read a chat's file.");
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

  /** A chat is its owner's agent, and only the owner's key can attest to that. */
  ownersKey(): Key {
    const { home, owner } = this.#deps;
    const key = home.findKey('identity');
    if (key?.pubkey === owner) return key;
    const fix = 'Run `wilco open` on the machine that has the key, then `wilco login LINK` here.';
    throw new WilcoError('auth_error', `A chat joins under its owner's key, which is not in ${home.dir}. ${fix}`);
  }

  /** Creates a chat. The next heartbeat reports it to the relay. */
  arrive(newChat: Arrival): Chat {
    const key = Key.generate();
    const stem = toHandle(toHandle(newChat.repository.name, 'repo').slice(0, MAX_STEM_LENGTH), 'repo');
    return this.admit({
      ...newChat,
      session: randomHex(8),
      name: `${stem}-${newChat.harness ?? 'chat'}`,
      pubkey: key.pubkey,
      nsec: key.exportNsec(),
      authTag: attest(this.ownersKey(), key.pubkey),
      keys: [],
      process: null,
      env: {},
      respondTo: 'owner',
      hadWaiter: false,
      everDelivered: false,
      pendingJoin: null,
      joinedAt: Date.now(),
      leftAt: null,
    });
  }

  /** Makes a new or resumed chat present. */
  admit(record: ChatRecord): Chat {
    const chat = this.#register({
      ...record,
      process: null,
      pendingJoin: record.pendingJoin ?? NO_CHANGES,
      leftAt: null,
    });
    this.#left.delete(record.session);
    return chat;
  }

  /** A chat that is not `resumable` is deleted. */
  leave(chat: Chat, { resumable = true, dismissed = false } = {}): void {
    const { pubkey, session } = chat.record;
    if (!this.#present.delete(pubkey)) return;
    chat.waker.dismiss();
    this.#deps.onChange();
    if (resumable) {
      chat.update({ leftAt: Date.now(), dismissed });
      this.#left.set(session, chat.record);
    } else forgetChat(this.#deps.home, session);
  }

  /** Removes the chats whose process has died, and runs the timers of the rest. */
  async review(): Promise<void> {
    const watched = this.all.flatMap((chat) => (chat.record.process ? [{ chat, process: chat.record.process }] : []));
    const table = watched.length > 0 ? await readProcessTable() : [];
    for (const { chat, process } of watched)
      if (chat.record.process === process && !table.some((row) => isSame(row, process))) this.leave(chat);
    for (const chat of this.all) chat.review();
  }

  async watch(intervalMs: number, signal: AbortSignal): Promise<void> {
    const { clock, log } = this.#deps;
    while (!signal.aborted) {
      await sleep(clock, intervalMs, signal);
      await this.review().catch((err) => log.error({ err }, 'Cannot check which chats are still running.'));
    }
  }

  report(): ChatReport[] {
    return this.all.map((chat) => chat.report());
  }

  apply(sent: ChatReport[], { present, refused }: ChatsReply): void {
    for (const report of sent) {
      const chat = this.#present.get(report.agent);
      if (!chat) continue;
      const relayUpdate = present.find(({ agent }) => agent === report.agent);
      chat.refusal = refused.find(({ agent }) => agent === report.agent)?.why ?? null;
      if (relayUpdate) chat.learn(report, relayUpdate);
      else if (chat.record.pendingJoin === null) this.leave(chat, { dismissed: true });
    }
  }

  #load(record: ChatRecord | undefined): void {
    if (!record || ownerOf(record) !== this.#deps.owner) return;
    if (record.leftAt === null) this.#register(record);
    else if (record.leftAt > Date.now() - RESUMABLE_FOR) this.#left.set(record.session, record);
    else forgetChat(this.#deps.home, record.session);
  }

  /** Disk errors are logged and not thrown, because the chat still works for as long as the host runs. */
  #register(record: ChatRecord): Chat {
    const { home, log } = this.#deps;
    const save = (updated: ChatRecord): void => {
      try {
        saveChat(home, updated);
      } catch (err) {
        log.error({ err }, "Cannot write a chat's file.");
      }
    };
    const chat = new Chat(record, { ...this.#deps, save });
    this.#present.set(record.pubkey, chat);
    return chat;
  }
}
