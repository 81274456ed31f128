// One connected chat: what it is doing, and what it exchanges with the relay.
import type { ChatStatus, HookOutput } from '../../home/chat-messages.ts';
import type { ChatRecord, PendingJoin } from '../../home/chats.ts';
import { MAX_TOOL_LENGTH } from '../../protocol/activity.ts';
import type { ChatReport, ChatUpdate, JoinRequest } from '../../protocol/chat-reports.ts';
import type { ExternalSource } from '../../protocol/external.ts';
import { Key, randomHex } from '../../protocol/keys.ts';
import type { MessageTags } from '../../protocol/message-tags.ts';
import { profile } from '../../protocol/templates.ts';
import { SECOND, type Timers } from '../../protocol/time.ts';
import type { Clock } from '../core/clock.ts';
import { FileWatch } from './file-watch.ts';
import type { ChatEvent } from './harnesses.ts';
import { NudgeScheduler } from './nudge-scheduler.ts';
import { formatNudge } from './nudge-text.ts';
import { Waker } from './waker.ts';

export interface ChatDeps {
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

export const EMPTY_JOIN: PendingJoin = { exactName: false, joins: [], leaves: [], duplicates: [] };

export class Chat {
  readonly key: Key;
  readonly nudges: NudgeScheduler;
  readonly waker = new Waker();
  readonly files = new FileWatch();
  readonly seen: ChatStatus['seen'] = { prompts: 0, tools: 0, calls: 0 };
  /** The relay's latest update about this chat. */
  lastUpdate: ChatUpdate | undefined;
  /** Why the relay refuses the chat's pending join. */
  refusal: string | null = null;
  /** The chain that the chat's asks join: that of the last typed prompt, or of the last fetched delivery. */
  chain: Pick<MessageTags, 'cause' | 'prompt'> & {
    origin?: string;
    parties?: string[];
    /** External work that it has fetched since the last typed prompt. */
    external?: { source: ExternalSource; delivery: string };
  } = {};
  /** The chat's conversation has ended, and another is about to start in the same terminal. */
  isBetweenConversations = false;

  readonly #deps: ChatDeps;
  #record: ChatRecord;
  #seenAt: number;
  #fetched: string[] = [];
  #declined: ChatReport['declined'] = [];
  #sent: { pendingJoin: PendingJoin | null; urgentState: string } = { pendingJoin: null, urgentState: '' };

  constructor(record: ChatRecord, deps: ChatDeps) {
    this.key = Key.parse(record.nsec, `The key of the chat ${record.session}`);
    this.nudges = new NudgeScheduler(deps.reoffer);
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
  handleEvent(event: ChatEvent): string[] {
    this.#seenAt = this.#deps.clock.now();
    if (event.type === 'prompt') this.seen.prompts++;
    if (event.type === 'tool_end') this.seen.tools++;
    if (event.type === 'prompt' && event.typed) this.chain = { prompt: randomHex(16) };
    if (event.type === 'stop') this.waker.problem = null;
    if (event.type === 'idle' && event.interrupted && this.#record.harness === 'codex')
      this.waker.problem = 'After Esc, Codex ignores queued messages until you send it another prompt';
    // Renew the chat's file leases now, not at the next scheduled heartbeat.
    if (event.type === 'tool_end' && this.lastUpdate?.leases.some(({ holder }) => holder === this.lastUpdate?.name))
      this.#deps.onChange();
    const nudge = this.nudges.handleEvent(event, this.#seenAt);
    this.tick();
    return formatNudge(nudge, this.#record.session);
  }

  /**
   * A tool call or a command also shows that the chat is alive, and is the only such sign from a chat with no hooks.
   */
  recordCall(): void {
    this.#seenAt = this.#deps.clock.now();
    this.seen.calls++;
  }

  recordFetched(fetched: string[], declined: ChatReport['declined']): void {
    this.#fetched.push(...fetched);
    this.#declined.push(...declined);
  }

  /** Whether the chat has fetched a delivery, even if the relay does not know yet. */
  hasFetched(delivery: string): boolean {
    return this.#fetched.includes(delivery);
  }

  waitForWake(pid: number): Promise<HookOutput> {
    if (!this.#record.hadWaiter) this.update({ hadWaiter: true });
    const woken = this.waker.wait(pid);
    this.nudges.wokenAt = null;
    this.tick();
    return woken;
  }

  /** Wakes the chat if that is due, and requests a heartbeat if there is a change to report. */
  tick(): void {
    const { nudges, waker } = this;
    const { clock, timers } = this.#deps;
    // Esc and some API errors end a turn with no hook.
    if (nudges.activity === 'working' && nudges.tool === null && this.#quietMs() >= timers.stall) nudges.presumeIdle();
    if (nudges.wokenAt !== null && clock.now() - nudges.wokenAt >= timers.pickup) {
      nudges.wokenAt = null;
      waker.problem ??= 'The chat was woken, but did not start a turn';
    }
    const nudge = waker.isReady(this.#record) ? nudges.takeWakeNudge(clock.now()) : undefined;
    if (nudge)
      void waker.wake(this.#record, formatNudge(nudge, this.#record.session).join('\n')).then(() => this.tick());
    if (this.#urgentState() !== this.#sent.urgentState) this.#deps.onChange();
  }

  report(): ChatReport {
    const { pubkey, process, pendingJoin } = this.#record;
    const { activity, tool, owed } = this.nudges;
    this.#sent = { pendingJoin, urgentState: this.#urgentState() };
    return {
      agent: pubkey,
      joining: pendingJoin && this.#buildJoining(pendingJoin),
      pid: process?.pid ?? null,
      activity,
      wakes: this.#canBeWoken(),
      quietMs: this.#quietMs(),
      tool: tool?.slice(0, MAX_TOOL_LENGTH) ?? null,
      ...this.nudges.offerReport,
      fetched: [...this.#fetched],
      declined: [...this.#declined],
      taken: owed.map(({ id }) => id),
    };
  }

  /** Applies the relay's reply to `sent`. */
  applyUpdate(sent: ChatReport, update: ChatUpdate): void {
    this.#fetched.splice(0, sent.fetched.length);
    this.#declined.splice(0, sent.declined.length);
    this.lastUpdate = update;
    this.nudges.setPendingWork({ ...update, unread: update.unread.filter(({ id }) => !this.hasFetched(id)) });
    const { pendingJoin, name, everDelivered } = this.#record;
    if (pendingJoin !== null && pendingJoin === this.#sent.pendingJoin && this.refusal === null) {
      // If the relay added a suffix to the name, join again so that the profile has the new name too.
      this.update({ name: update.name, pendingJoin: update.name === name ? null : EMPTY_JOIN });
    }
    if (!everDelivered && update.unread.length > 0) this.update({ everDelivered: true });
    this.tick();
  }

  describe(): ChatStatus {
    const { session, name, harness, keys, process, repository, joinedAt, autonomy: asked } = this.#record;
    const { rooms = [], autonomy = asked } = this.lastUpdate ?? {};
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
      activity: this.nudges.activity,
      wakes: this.#canBeWoken(),
      lastSeen: Math.round(Date.now() - this.#quietMs()),
      seen: this.seen,
      trouble: this.refusal ?? this.waker.problem,
    };
  }

  #quietMs(): number {
    return this.#deps.clock.now() - this.#seenAt;
  }

  #canBeWoken(): boolean {
    const isBeingWoken = this.nudges.wokenAt !== null && this.waker.problem === null;
    const expectsWaiter = this.#record.hadWaiter && this.#quietMs() < WAITER_GRACE_MS;
    return this.waker.isReady(this.#record) || isBeingWoken || expectsWaiter;
  }

  /** The state that the relay needs promptly. The running tool can wait for the next scheduled heartbeat. */
  #urgentState(): string {
    return JSON.stringify([this.nudges.activity, this.#canBeWoken(), this.nudges.offerReport]);
  }

  #buildJoining(pendingJoin: PendingJoin): JoinRequest {
    const { name, authTag, session, harness, repository, autonomy, respondTo } = this.#record;
    const signed = this.key.sign(profile(name, authTag), this.#deps.relayTime());
    return { ...pendingJoin, profile: signed, session, harness, repo: repository.name, autonomy, respondTo };
  }
}
