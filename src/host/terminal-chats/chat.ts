// One connected chat: what it is doing, and what it exchanges with the relay.
import type { ChatStanding, HookOutput } from '../../home/chat-messages.ts';
import type { ChatRecord, PendingJoin } from '../../home/chats.ts';
import { TOOL_LENGTH } from '../../protocol/activity.ts';
import type { ChatNews, ChatReport, Joining } from '../../protocol/chat-reports.ts';
import { Key, randomHex } from '../../protocol/keys.ts';
import type { Marks } from '../../protocol/message-tags.ts';
import { profile } from '../../protocol/templates.ts';
import { SECOND, type Timers } from '../../protocol/time.ts';
import type { Clock } from '../core/clock.ts';
import { Attention } from './attention.ts';
import { FileWatch } from './file-watch.ts';
import type { ChatEvent } from './harnesses.ts';
import { Waker } from './waker.ts';
import { nudgeLines } from './words.ts';

export interface ChatParts {
  clock: Clock;
  timers: Pick<Timers, 'pickup' | 'stall'>;
  /** The delay before an ignored offer may extend or start another turn. */
  reoffer: number;
  relayTime(): number;
  save(record: ChatRecord): void;
  /** Called when there is a change that the relay should get soon. */
  onChange(): void;
}

/** How long the background hook that wakes the chat may take to reconnect after a turn. */
const WAITER_GRACE_MS = 5 * SECOND;

export const NO_CHANGES: PendingJoin = { exactName: false, joins: [], leaves: [], duplicates: [] };

export class Chat {
  readonly key: Key;
  readonly attention: Attention;
  readonly waker = new Waker();
  readonly files = new FileWatch();
  readonly seen: ChatStanding['seen'] = { prompts: 0, tools: 0, calls: 0 };
  /** The relay's latest update about this chat. */
  news: ChatNews | undefined;
  /** Why the relay refuses the chat's pending join. */
  refusal: string | null = null;
  /** The chain that the chat's asks join: that of the last typed prompt, or of the last fetched delivery. */
  chain: Pick<Marks, 'cause' | 'prompt'> & { origin?: string; parties?: string[] } = {};
  /** The chat's conversation has ended, and another is about to start in the same terminal. */
  isBetween = false;

  readonly #deps: ChatParts;
  #record: ChatRecord;
  #seenAt: number;
  #fetched: string[] = [];
  #declined: ChatReport['declined'] = [];
  #sent: { pendingJoin: PendingJoin | null; urgentState: string } = { pendingJoin: null, urgentState: '' };

  constructor(record: ChatRecord, deps: ChatParts) {
    this.key = Key.parse(record.nsec, `The key of the chat ${record.session}`);
    this.attention = new Attention(deps.reoffer);
    this.#deps = deps;
    this.#record = record;
    this.#seenAt = deps.clock.now();
  }

  get record(): ChatRecord {
    return this.#record;
  }

  update(changes: Partial<ChatRecord>): void {
    this.#record = { ...this.#record, ...changes };
    this.#deps.save(this.#record);
  }

  /** Handles a hook's event, and returns the lines to show the model. */
  hear(event: ChatEvent): string[] {
    this.#seenAt = this.#deps.clock.now();
    if (event.type === 'prompt') this.seen.prompts++;
    if (event.type === 'tool_end') this.seen.tools++;
    if (event.type === 'prompt' && event.typed) this.chain = { prompt: randomHex(16) };
    if (event.type === 'stop') this.waker.trouble = null;
    if (event.type === 'idle' && event.interrupted && this.#record.harness === 'codex')
      this.waker.trouble = 'After Esc, Codex ignores queued messages until you send it another prompt';
    // Renew the chat's file leases now, not at the next scheduled heartbeat.
    if (event.type === 'tool_end' && this.news?.leases.some(({ holder }) => holder === this.news?.name))
      this.#deps.onChange();
    const nudge = this.attention.hear(event, this.#seenAt);
    this.review();
    return nudgeLines(nudge, this.#record.session);
  }

  /**
   * A tool call or a command also shows that the chat is alive, and is the only such sign from a chat with no hooks.
   */
  noteCall(): void {
    this.#seenAt = this.#deps.clock.now();
    this.seen.calls++;
  }

  noteFetched(fetched: string[], declined: ChatReport['declined']): void {
    this.#fetched.push(...fetched);
    this.#declined.push(...declined);
  }

  /** Whether the chat has fetched a delivery, even if the relay does not know yet. */
  hasFetched(delivery: string): boolean {
    return this.#fetched.includes(delivery);
  }

  wait(pid: number): Promise<HookOutput> {
    if (!this.#record.hadWaiter) this.update({ hadWaiter: true });
    const woken = this.waker.wait(pid);
    this.attention.wokenAt = null;
    this.review();
    return woken;
  }

  /** Wakes the chat if that is due, and requests a heartbeat if there is a change to report. */
  review(): void {
    const { attention, waker } = this;
    const { clock, timers } = this.#deps;
    // Esc and some API errors end a turn with no hook.
    if (attention.activity === 'working' && attention.tool === null && this.#quietMs() >= timers.stall)
      attention.presumeIdle();
    if (attention.wokenAt !== null && clock.now() - attention.wokenAt >= timers.pickup) {
      attention.wokenAt = null;
      waker.trouble ??= 'The chat was woken, but did not start a turn';
    }
    const nudge = waker.isReady(this.#record) ? attention.wake(clock.now()) : undefined;
    if (nudge)
      void waker.wake(this.#record, nudgeLines(nudge, this.#record.session).join('\n')).then(() => this.review());
    if (this.#urgentState() !== this.#sent.urgentState) this.#deps.onChange();
  }

  report(): ChatReport {
    const { pubkey, process, pendingJoin } = this.#record;
    const { activity, tool, owed } = this.attention;
    this.#sent = { pendingJoin, urgentState: this.#urgentState() };
    return {
      agent: pubkey,
      joining: pendingJoin && this.#buildJoining(pendingJoin),
      pid: process?.pid ?? null,
      activity,
      wakes: this.#canBeWoken(),
      quietMs: this.#quietMs(),
      tool: tool?.slice(0, TOOL_LENGTH) ?? null,
      ...this.attention.record,
      fetched: [...this.#fetched],
      declined: [...this.#declined],
      taken: owed.map(({ id }) => id),
    };
  }

  /** Applies the relay's reply to `sent`. */
  learn(sent: ChatReport, update: ChatNews): void {
    this.#fetched.splice(0, sent.fetched.length);
    this.#declined.splice(0, sent.declined.length);
    this.news = update;
    this.attention.learn({ ...update, unread: update.unread.filter(({ id }) => !this.hasFetched(id)) });
    const { pendingJoin, name, everDelivered } = this.#record;
    if (pendingJoin !== null && pendingJoin === this.#sent.pendingJoin && this.refusal === null) {
      // If the relay added a suffix to the name, join again so that the profile has the new name too.
      this.update({ name: update.name, pendingJoin: update.name === name ? null : NO_CHANGES });
    }
    if (!everDelivered && update.unread.length > 0) this.update({ everDelivered: true });
    this.review();
  }

  describe(): ChatStanding {
    const { session, name, harness, keys, process, repository, joinedAt, autonomy: asked } = this.#record;
    const { rooms = [], autonomy = asked } = this.news ?? {};
    return {
      session,
      name,
      rooms,
      autonomy,
      asked,
      harness,
      keys,
      joinedAt,
      pid: process?.pid ?? null,
      root: repository.root,
      activity: this.attention.activity,
      wakes: this.#canBeWoken(),
      lastSeen: Math.round(Date.now() - this.#quietMs()),
      seen: this.seen,
      trouble: this.refusal ?? this.waker.trouble,
    };
  }

  #quietMs(): number {
    return this.#deps.clock.now() - this.#seenAt;
  }

  #canBeWoken(): boolean {
    const isBeingWoken = this.attention.wokenAt !== null && this.waker.trouble === null;
    const expectsWaiter = this.#record.hadWaiter && this.#quietMs() < WAITER_GRACE_MS;
    return this.waker.isReady(this.#record) || isBeingWoken || expectsWaiter;
  }

  /** The state that the relay needs promptly. The running tool can wait for the next scheduled heartbeat. */
  #urgentState(): string {
    return JSON.stringify([this.attention.activity, this.#canBeWoken(), this.attention.record]);
  }

  #buildJoining(pendingJoin: PendingJoin): Joining {
    const { name, authTag, session, harness, repository, autonomy, respondTo } = this.#record;
    const signed = this.key.sign(profile(name, authTag), this.#deps.relayTime());
    return { ...pendingJoin, profile: signed, session, harness, repo: repository.name, autonomy, respondTo };
  }
}
