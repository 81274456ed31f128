// Schedules a chat's nudges: when it is told what is waiting, and how often. Pure: the time is passed in.
import type { ChatUpdate, DeliveryRef, UnreadDelivery } from '../../protocol/chat-reports.ts';
import { type ChatActivity, FULL_AUTONOMY } from '../../protocol/terminal-chats.ts';
import { type ChatEvent, formatToolTitle } from './harnesses.ts';

export type PendingWork = Pick<ChatUpdate, 'autonomy' | 'unread' | 'owed' | 'cancelled'>;
export type Nudge = Omit<PendingWork, 'autonomy'>;

/** A chat that ignores a message is woken for it at most this many times. */
const MAX_WAKES = 3;

const EMPTY_NUDGE: Nudge = { unread: [], owed: [], cancelled: [] };

const canWake = ({ purpose }: UnreadDelivery): boolean => purpose !== 'fyi';

export class NudgeScheduler {
  activity: ChatActivity = 'idle';
  /** The running tool, or the one that awaits permission. */
  tool: string | null = null;
  /** When the chat was last woken. Cleared when a prompt shows that the wake arrived. */
  wokenAt: number | null = null;

  readonly #reoffer: number;
  #waiting: PendingWork = { ...EMPTY_NUDGE, autonomy: 0 };
  #turn = { repeated: new Set<string>(), woken: false, extended: false };
  #beforeApproval: Pick<NudgeScheduler, 'activity' | 'tool'> = { activity: 'idle', tool: null };
  readonly #offers = new Map<string, { at: number; wakes: number }>();
  /** By ask id. `due` means that a turn ended with the ask open, and could not be extended. */
  readonly #reminders = new Map<string, 'due' | 'given' | 'ignored'>();

  /** `reoffer` is the delay before an offered message may extend or start another turn. */
  constructor(reoffer: number) {
    this.#reoffer = reoffer;
  }

  get owed(): DeliveryRef[] {
    return this.#waiting.owed;
  }

  /** For the relay: the messages that were offered and are still unread, and the asks ignored after a reminder. */
  get offerReport(): { offered: string[]; dropped: string[] } {
    const dropped = [...this.#reminders].flatMap(([id, reminder]) => (reminder === 'ignored' ? [id] : []));
    return { offered: [...this.#offers.keys()], dropped };
  }

  setPendingWork(waiting: PendingWork): void {
    this.#waiting = { ...waiting, cancelled: [...this.#waiting.cancelled, ...waiting.cancelled] };
    const [unread, owed] = [waiting.unread, waiting.owed].map((items) => new Set(items.map(({ id }) => id)));
    for (const id of this.#offers.keys()) if (!unread?.has(id)) this.#offers.delete(id);
    for (const id of this.#reminders.keys()) if (!owed?.has(id)) this.#reminders.delete(id);
  }

  /** Handles an event, and returns the nudge to reply with. At a `stop`, any nudge keeps the turn going. */
  handleEvent(event: ChatEvent, now: number): Nudge {
    switch (event.type) {
      case 'start':
        if (event.source !== 'compact') this.endTurn();
        return EMPTY_NUDGE;
      case 'prompt':
        return this.#handlePrompt(event.typed, now);
      case 'tool_start':
        if (event.inSubagent) this.#endApproval();
        else this.#markWorking(formatToolTitle(event.tool));
        return EMPTY_NUDGE;
      case 'tool_end':
        if (event.inSubagent) this.#endApproval();
        else this.#markWorking(null);
        return event.inSubagent ? EMPTY_NUDGE : this.#nudgeDuringTurn(now, true);
      case 'approval':
        if (this.activity !== 'approval') this.#beforeApproval = { activity: this.activity, tool: this.tool };
        this.activity = 'approval';
        this.tool = event.tool ?? this.tool;
        return EMPTY_NUDGE;
      case 'stop':
        return this.#handleStop(event.continued, now);
      case 'idle':
        this.endTurn();
        return EMPTY_NUDGE;
      default:
        return EMPTY_NUDGE;
    }
  }

  /** The nudge to wake an idle chat with, if any. The caller must then wake the chat. */
  takeWakeNudge(now: number): Nudge | undefined {
    if (this.activity !== 'idle' || this.wokenAt !== null || this.#waiting.autonomy < FULL_AUTONOMY) return undefined;
    const due = this.#dueMessages(now).filter(({ id }) => (this.#offers.get(id)?.wakes ?? 0) < MAX_WAKES);
    if (due.length === 0) return undefined;
    this.wokenAt = now;
    const unread = this.#offer(now);
    for (const { id } of due) this.#offers.set(id, { at: now, wakes: (this.#offers.get(id)?.wakes ?? 0) + 1 });
    return { ...EMPTY_NUDGE, unread };
  }

  /** The turn is over. The chat is reminded of its open asks at the next event. */
  endTurn(): void {
    this.presumeIdle();
    this.#scheduleReminders();
  }

  /** The model may only be thinking, so its one reminder is saved until a prompt shows that the turn was over. */
  presumeIdle(): void {
    this.activity = 'idle';
    this.tool = null;
    this.#turn = { repeated: new Set(), woken: false, extended: false };
  }

  #scheduleReminders(): void {
    for (const { id } of this.owed) if (!this.#reminders.has(id)) this.#reminders.set(id, 'due');
  }

  #markWorking(tool: string | null): void {
    this.#turn.woken ||= this.wokenAt !== null;
    this.activity = 'working';
    this.tool = tool;
    this.wokenAt = null;
  }

  /** If a subagent continues, its permission request was answered, so the chat returns to its previous state. */
  #endApproval(): void {
    if (this.activity === 'approval') Object.assign(this, this.#beforeApproval);
  }

  #handlePrompt(typed: boolean, now: number): Nudge {
    // A turn that was extended or woken has just had a nudge.
    const wasNudged = !typed && (this.#turn.extended || this.wokenAt !== null);
    if (!wasNudged) this.#turn = { repeated: new Set(), woken: false, extended: false };
    if (this.activity === 'idle') this.#scheduleReminders();
    this.#markWorking(null);
    return this.#nudgeDuringTurn(now, !wasNudged);
  }

  /** The nudge for a running turn: anything new and, once per turn, whatever is still unread. */
  #nudgeDuringTurn(now: number, mayRepeat: boolean): Nudge {
    const isNew = ({ id }: UnreadDelivery): boolean =>
      !this.#offers.has(id) || (mayRepeat && !this.#turn.repeated.has(id));
    const { cancelled } = this.#waiting;
    this.#waiting = { ...this.#waiting, cancelled: [] };
    return {
      unread: this.#waiting.unread.some(isNew) ? this.#offer(now) : [],
      owed: this.#remind(this.owed.filter(({ id }) => this.#reminders.get(id) === 'due')),
      cancelled,
    };
  }

  #handleStop(continued: boolean, now: number): Nudge {
    const { extended, woken, repeated } = this.#turn;
    const mayExtend = this.#waiting.autonomy > 0;
    const unreminded = this.owed.filter(({ id }) => (this.#reminders.get(id) ?? 'due') === 'due');
    for (const [id, reminder] of this.#reminders) if (reminder === 'given') this.#reminders.set(id, 'ignored');

    // Claude also marks a woken turn as continued. Any other continued turn was already extended once by some hook.
    const wasExtended = extended || (continued && !woken);
    const offers = mayExtend && !wasExtended && this.#dueMessages(now).some(({ id }) => !repeated.has(id));
    if (!offers && !(mayExtend && unreminded.length > 0)) {
      this.wokenAt = null;
      this.endTurn();
      return EMPTY_NUDGE;
    }
    this.#markWorking(null);
    this.#turn.extended = true;
    return { ...EMPTY_NUDGE, unread: offers ? this.#offer(now) : [], owed: this.#remind(unreminded) };
  }

  /** The unread messages that justify extending or starting a turn. */
  #dueMessages(now: number): UnreadDelivery[] {
    const offeredAt = ({ id }: UnreadDelivery): number => this.#offers.get(id)?.at ?? Number.NEGATIVE_INFINITY;
    return this.#waiting.unread.filter((item) => canWake(item) && offeredAt(item) + this.#reoffer <= now);
  }

  /** A nudge counts every unread message, so it offers them all. Repeating an offer does not restart the delay. */
  #offer(now: number): UnreadDelivery[] {
    for (const { id } of this.#waiting.unread) {
      const before = this.#offers.get(id);
      if (before) this.#turn.repeated.add(id);
      if (!before || before.at + this.#reoffer <= now) this.#offers.set(id, { at: now, wakes: before?.wakes ?? 0 });
    }
    return this.#waiting.unread;
  }

  #remind(asks: DeliveryRef[]): DeliveryRef[] {
    for (const { id } of asks) this.#reminders.set(id, 'given');
    return asks;
  }
}
