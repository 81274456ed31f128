// The chats on one host: those that are present, and those that have left and may be resumed.
import type { Logger } from 'pino';
import { attesterOf } from '../../home/agents.ts';
import { type ChatRecord, deleteChat, listChatSessions, readChat, saveChat } from '../../home/chats.ts';
import { type Home, howToGetBackIn } from '../../home/home.ts';
import type { OwnerKeys } from '../../home/pairing.ts';
import { type AuthTag, attest } from '../../protocol/attestation.ts';
import type { ChatReport, ChatsReply } from '../../protocol/chat-reports.ts';
import { WilcoError } from '../../protocol/errors.ts';
import { toHandle } from '../../protocol/handles.ts';
import { Key, randomHex } from '../../protocol/keys.ts';
import { RESUMABLE_FOR_MS } from '../../protocol/terminal-chats.ts';
import { sleep } from '../core/clock.ts';
import type { ItemRunner } from '../core/item-runner.ts';
import { isSameProcess, readProcessTable } from '../runtimes/process/process-table.ts';
import { Chat, type ChatDeps, EMPTY_JOIN } from './chat.ts';

export interface ChatRegistryDeps extends Omit<ChatDeps, 'save'> {
  home: Home;
  ownerKeys(): OwnerKeys;
  items: ItemRunner;
  log: Logger;
}

export type NewChat = Pick<ChatRecord, 'harness' | 'repository' | 'autonomy'>;

/** Leaves space for a suffix like "-claude-10" in a handle. */
const MAX_STEM_LENGTH = 22;

export class ChatRegistry {
  readonly #deps: ChatRegistryDeps;
  /** By public key. */
  readonly #present = new Map<string, Chat>();
  /** By session id. */
  readonly #left = new Map<string, ChatRecord>();

  constructor(deps: ChatRegistryDeps) {
    this.#deps = deps;
    for (const folder of ['left', 'present'] as const) {
      for (const session of listChatSessions(deps.home, folder)) {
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

  findByKey(key: string): Chat | undefined {
    return this.all.find(({ record }) => record.keys.includes(key));
  }

  findLeftByKey(key: string): ChatRecord | undefined {
    return [...this.#left.values()].findLast(({ keys }) => keys.includes(key));
  }

  /** A chat is its owner's agent, and only the owner's key can attest to that. */
  #requireOwnerKey(): Key {
    const { home, ownerKeys } = this.#deps;
    const [key, { current, trusted, known }] = [home.findKey('identity'), ownerKeys()];
    if (key?.pubkey === current) return key;
    if (key && known.includes(key.pubkey) && !trusted.includes(key.pubkey))
      throw new WilcoError('auth_error', 'This host does not obey your new key yet. Run `wilco hosts confirm`.');
    if (key && trusted.includes(key.pubkey)) {
      const problem = `A chat joins under your key, and the one in ${home.dir} was replaced.`;
      throw new WilcoError('auth_error', `${problem} ${howToGetBackIn(home.workspace())}`);
    }
    const fix = 'Run `wilco open` on the machine that has the key, then `wilco login LINK` here.';
    throw new WilcoError('auth_error', `A chat joins under its owner's key, which is not in ${home.dir}. ${fix}`);
  }

  /** Creates a chat. The next heartbeat reports it to the relay. */
  create(newChat: NewChat): Chat {
    const key = Key.generate();
    const stem = toHandle(toHandle(newChat.repository.name, 'repo').slice(0, MAX_STEM_LENGTH), 'repo');
    return this.activate({
      ...newChat,
      session: randomHex(8),
      name: `${stem}-${newChat.harness ?? 'chat'}`,
      pubkey: key.pubkey,
      nsec: key.exportNsec(),
      authTag: attest(this.#requireOwnerKey(), key.pubkey),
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
  activate(record: ChatRecord): Chat {
    const chat = this.#register({
      ...record,
      authTag: this.#renewAttestation(record),
      process: null,
      pendingJoin: record.pendingJoin ?? EMPTY_JOIN,
      leftAt: null,
    });
    this.#left.delete(record.session);
    return chat;
  }

  /** A chat that is not `resumable` is deleted. */
  leave(chat: Chat, { resumable = true, dismissed = false } = {}): void {
    const { pubkey, session } = chat.record;
    if (!this.#present.delete(pubkey)) return;
    chat.waker.releaseWaiter();
    this.#deps.onChange();
    if (resumable) {
      chat.update({ leftAt: Date.now(), dismissed });
      this.#left.set(session, chat.record);
    } else deleteChat(this.#deps.home, session);
  }

  /** Removes the chats whose process has died, and runs the timers of the rest. */
  async tick(): Promise<void> {
    const { items, timers } = this.#deps;
    await items.run('check', { name: 'which chats are still running', run: () => this.#removeDead() });
    const ticks = this.all.map((chat) => ({ name: chat.record.name, run: () => chat.tick() }));
    await items.runEach('run the timers of the chat', ticks, timers.pickup);
  }

  async #removeDead(): Promise<void> {
    const watched = this.all.flatMap((chat) => (chat.record.process ? [{ chat, process: chat.record.process }] : []));
    const table = watched.length > 0 ? await readProcessTable() : [];
    for (const { chat, process } of watched)
      if (chat.record.process === process && !table.some((row) => isSameProcess(row, process))) this.leave(chat);
  }

  async watch(intervalMs: number, signal: AbortSignal): Promise<void> {
    const { clock } = this.#deps;
    while (!signal.aborted) {
      await sleep(clock, intervalMs, signal);
      await this.tick();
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
      const run = (): void => {
        if (relayUpdate) chat.applyUpdate(report, relayUpdate);
        else if (chat.record.pendingJoin === null) this.leave(chat, { dismissed: true });
      };
      // This runs at once. An error here would otherwise fail the heartbeat of the whole host.
      void this.#deps.items.run('update the chat', { name: chat.record.name, run });
    }
  }

  /** The relay takes a replaced key's attestation only for a chat that it still has. */
  #renewAttestation(record: ChatRecord): AuthTag {
    const { home, ownerKeys } = this.#deps;
    const { current } = ownerKeys();
    const key = attesterOf(record) === current ? undefined : home.findKey('identity');
    return key?.pubkey === current ? attest(key, record.pubkey) : record.authTag;
  }

  #load(record: ChatRecord | undefined): void {
    if (!record || !this.#deps.ownerKeys().trusted.includes(attesterOf(record))) return;
    if (record.leftAt === null) this.#register(record);
    else if (record.leftAt > Date.now() - RESUMABLE_FOR_MS) this.#left.set(record.session, record);
    else deleteChat(this.#deps.home, record.session);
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
