// One chat that is present: what it is doing, and what passes between it and the relay.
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
  /** The pause before an ignored offer may hold or start another turn. */
  reoffer: number;
  relayTime(): number;
  save(record: ChatRecord): void;
  /** The relay should hear of this soon. */
  onChange(): void;
}

/** How long a hook that waits to wake the chat may take to come back after a turn. */
const WAITER_GRACE = 5 * SECOND;

export const NO_CHANGES: PendingJoin = { exactName: false, joins: [], leaves: [], duplicates: [] };

export class Chat {
  readonly key: Key;
  readonly attention: Attention;
  readonly waker = new Waker();
  readonly files = new FileWatch();
  readonly seen: ChatStanding['seen'] = { prompts: 0, tools: 0, calls: 0 };
  /** What the relay last said of it. */
  news: ChatNews | undefined;
  /** Why the relay refuses its wish. */
  refusal: string | null = null;
  /** Whose chain its asks join: that of the prompt last typed, or of the delivery last fetched. */
  chain: Pick<Marks, 'cause' | 'prompt'> & { origin?: string; parties?: string[] } = {};
  /** Its conversation has ended, and another is to follow in the same terminal. */
  isBetween = false;

  readonly #parts: ChatParts;
  #record: ChatRecord;
  #seenAt: number;
  #fetched: string[] = [];
  #declined: ChatReport['declined'] = [];
  #sent: { pendingJoin: PendingJoin | null; standing: string } = { pendingJoin: null, standing: '' };

  constructor(record: ChatRecord, parts: ChatParts) {
    this.key = Key.parse(record.nsec, `The key of the chat ${record.session}`);
    this.attention = new Attention(parts.reoffer);
    this.#parts = parts;
    this.#record = record;
    this.#seenAt = parts.clock.now();
  }

  get record(): ChatRecord {
    return this.#record;
  }

  update(changes: Partial<ChatRecord>): void {
    this.#record = { ...this.#record, ...changes };
    this.#parts.save(this.#record);
  }

  /** Takes a hook's event, and gives the lines for the model. */
  hear(event: ChatEvent): string[] {
    this.#seenAt = this.#parts.clock.now();
    if (event.type === 'prompt') this.seen.prompts++;
    if (event.type === 'tool_end') this.seen.tools++;
    if (event.type === 'prompt' && event.typed) this.chain = { prompt: randomHex(16) };
    if (event.type === 'stop') this.waker.trouble = null;
    if (event.type === 'idle' && event.interrupted && this.#record.harness === 'codex')
      this.waker.trouble = 'Codex takes no queued message after Esc, until its person has had another turn';
    // So that its leases are renewed now, and not at the next heartbeat.
    if (event.type === 'tool_end' && this.news?.leases.some(({ holder }) => holder === this.news?.name))
      this.#parts.onChange();
    const nudge = this.attention.hear(event, this.#seenAt);
    this.review();
    return nudgeLines(nudge, this.#record.session);
  }

  /** A tool call or a command is a sign of life too, and the only one from a chat with no hooks. */
  noteCall(): void {
    this.#seenAt = this.#parts.clock.now();
    this.seen.calls++;
  }

  noteFetched(fetched: string[], declined: ChatReport['declined']): void {
    this.#fetched.push(...fetched);
    this.#declined.push(...declined);
  }

  /** Whether it has been given this, though the relay may not know yet. */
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

  /** Wakes it if that is due, and hurries the heartbeat if there is anything to tell. */
  review(): void {
    const { attention, waker } = this;
    const { clock, timers } = this.#parts;
    // Esc and some API errors end a turn with no hook.
    if (attention.activity === 'working' && attention.tool === null && this.#quietMs() >= timers.stall)
      attention.presumeIdle();
    if (attention.wokenAt !== null && clock.now() - attention.wokenAt >= timers.pickup) {
      attention.wokenAt = null;
      waker.trouble ??= 'It was woken, and began no turn';
    }
    const nudge = waker.isReady(this.#record) ? attention.wake(clock.now()) : undefined;
    if (nudge)
      void waker.wake(this.#record, nudgeLines(nudge, this.#record.session).join('\n')).then(() => this.review());
    if (this.#standing() !== this.#sent.standing) this.#parts.onChange();
  }

  report(): ChatReport {
    const { pubkey, process, pendingJoin } = this.#record;
    const { activity, tool, record, owed } = this.attention;
    this.#sent = { pendingJoin, standing: this.#standing() };
    return {
      agent: pubkey,
      joining: pendingJoin && this.#joining(pendingJoin),
      pid: process?.pid ?? null,
      ...{ activity, wakes: this.#wakes(), quietMs: this.#quietMs(), tool: tool?.slice(0, TOOL_LENGTH) ?? null },
      ...record,
      fetched: [...this.#fetched],
      declined: [...this.#declined],
      taken: owed.map(({ id }) => id),
    };
  }

  /** Takes the relay's reply to `sent`. */
  learn(sent: ChatReport, news: ChatNews): void {
    this.#fetched.splice(0, sent.fetched.length);
    this.#declined.splice(0, sent.declined.length);
    this.news = news;
    this.attention.learn({ ...news, unread: news.unread.filter(({ id }) => !this.hasFetched(id)) });
    const { pendingJoin, name, everDelivered } = this.#record;
    if (pendingJoin !== null && pendingJoin === this.#sent.pendingJoin && this.refusal === null) {
      // It was given a suffix, and its profile is to say so too.
      this.update({ name: news.name, pendingJoin: news.name === name ? null : NO_CHANGES });
    }
    if (!everDelivered && news.unread.length > 0) this.update({ everDelivered: true });
    this.review();
  }

  describe(): ChatStanding {
    const { session, name, harness, keys, process, repository, joinedAt, autonomy: asked } = this.#record;
    const { rooms = [], autonomy = asked } = this.news ?? {};
    return {
      ...{ session, name, rooms, autonomy, asked, harness, keys, joinedAt },
      pid: process?.pid ?? null,
      root: repository.root,
      activity: this.attention.activity,
      wakes: this.#wakes(),
      lastSeen: Math.round(Date.now() - this.#quietMs()),
      seen: this.seen,
      trouble: this.refusal ?? this.waker.trouble,
    };
  }

  #quietMs(): number {
    return this.#parts.clock.now() - this.#seenAt;
  }

  #wakes(): boolean {
    const isBeingWoken = this.attention.wokenAt !== null && this.waker.trouble === null;
    const expectsWaiter = this.#record.hadWaiter && this.#quietMs() < WAITER_GRACE;
    return this.waker.isReady(this.#record) || isBeingWoken || expectsWaiter;
  }

  /** What the relay must not hear late. The running tool can wait for the next heartbeat. */
  #standing(): string {
    const { activity, record } = this.attention;
    return JSON.stringify([activity, this.#wakes(), record]);
  }

  #joining(pendingJoin: PendingJoin): Joining {
    const { name, authTag, session, harness, repository, autonomy, respondTo } = this.#record;
    const signed = this.key.sign(profile(name, authTag), this.#parts.relayTime());
    return { ...pendingJoin, profile: signed, session, harness, repo: repository.name, autonomy, respondTo };
  }
}
