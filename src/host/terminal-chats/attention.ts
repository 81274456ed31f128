// When a chat is told of what waits for it, and how often. Pure: time is passed in.
import type { ChatNews, Item, Unread } from '../../protocol/chat-reports.ts';
import { type ChatActivity, FULL_AUTONOMY } from '../../protocol/terminal-chats.ts';
import { type ChatEvent, titleOf } from './harnesses.ts';

export type Waiting = Pick<ChatNews, 'autonomy' | 'unread' | 'owed' | 'cancelled'>;
export type Nudge = Omit<Waiting, 'autonomy'>;

/** A chat that ignores a message is woken for it this often, and then left in peace. */
const MOST_WAKES = 3;

const NOTHING: Nudge = { unread: [], owed: [], cancelled: [] };

const wakes = ({ purpose }: Unread): boolean => purpose !== 'fyi';

export class Attention {
  activity: ChatActivity = 'idle';
  /** The running tool, or the one that awaits permission. */
  tool: string | null = null;
  /** When it was last woken, until a prompt shows that the wake has arrived. */
  wokenAt: number | null = null;

  readonly #reoffer: number;
  #waiting: Waiting = { ...NOTHING, autonomy: 0 };
  #turn = { repeated: new Set<string>(), woken: false, held: false };
  #beforeApproval: Pick<Attention, 'activity' | 'tool'> = { activity: 'idle', tool: null };
  readonly #offers = new Map<string, { at: number; wakes: number }>();
  /** By ask. `due`: a turn ended on it, and could not be kept going. */
  readonly #reminders = new Map<string, 'due' | 'given' | 'ignored'>();

  /** `reoffer` is the pause before an offer may hold or start another turn. */
  constructor(reoffer: number) {
    this.#reoffer = reoffer;
  }

  get owed(): Item[] {
    return this.#waiting.owed;
  }

  /** What the relay is to know of: all that has been offered and is still unread, and the asks given up on. */
  get record(): { offered: string[]; dropped: string[] } {
    const dropped = [...this.#reminders].flatMap(([id, reminder]) => (reminder === 'ignored' ? [id] : []));
    return { offered: [...this.#offers.keys()], dropped };
  }

  learn(waiting: Waiting): void {
    this.#waiting = { ...waiting, cancelled: [...this.#waiting.cancelled, ...waiting.cancelled] };
    const [unread, owed] = [waiting.unread, waiting.owed].map((items) => new Set(items.map(({ id }) => id)));
    for (const id of this.#offers.keys()) if (!unread?.has(id)) this.#offers.delete(id);
    for (const id of this.#reminders.keys()) if (!owed?.has(id)) this.#reminders.delete(id);
  }

  /** Takes an event, and gives what is to be said in reply. At a `stop`, saying anything keeps the turn going. */
  hear(event: ChatEvent, now: number): Nudge {
    switch (event.type) {
      case 'start':
        if (event.source !== 'compact') this.rest();
        return NOTHING;
      case 'prompt':
        return this.#prompted(event.typed, now);
      case 'tool_start':
        if (event.aside) this.#endApproval();
        else this.#work(titleOf(event.tool));
        return NOTHING;
      case 'tool_end':
        if (event.aside) this.#endApproval();
        else this.#work(null);
        return event.aside ? NOTHING : this.#ride(now, true);
      case 'approval':
        if (this.activity !== 'approval') this.#beforeApproval = { activity: this.activity, tool: this.tool };
        this.activity = 'approval';
        this.tool = event.tool ?? this.tool;
        return NOTHING;
      case 'stop':
        return this.#stop(event.continued, now);
      case 'idle':
        this.rest();
        return NOTHING;
      default:
        return NOTHING;
    }
  }

  /** What an idle chat is to be woken with, if anything. The caller must then wake it. */
  wake(now: number): Nudge | undefined {
    if (this.activity !== 'idle' || this.wokenAt !== null || this.#waiting.autonomy < FULL_AUTONOMY) return undefined;
    const due = this.#due(now).filter(({ id }) => (this.#offers.get(id)?.wakes ?? 0) < MOST_WAKES);
    if (due.length === 0) return undefined;
    this.wokenAt = now;
    const unread = this.#offer(now);
    for (const { id } of due) this.#offers.set(id, { at: now, wakes: (this.#offers.get(id)?.wakes ?? 0) + 1 });
    return { ...NOTHING, unread };
  }

  /** The turn is over. What it leaves open is brought up at the next event. */
  rest(): void {
    this.presumeIdle();
    this.#noteLeftOpen();
  }

  /** It may only be thinking, so its one reminder is kept until a prompt shows that the turn was over. */
  presumeIdle(): void {
    this.activity = 'idle';
    this.tool = null;
    this.#turn = { repeated: new Set(), woken: false, held: false };
  }

  #noteLeftOpen(): void {
    for (const { id } of this.owed) if (!this.#reminders.has(id)) this.#reminders.set(id, 'due');
  }

  #work(tool: string | null): void {
    this.#turn.woken ||= this.wokenAt !== null;
    this.activity = 'working';
    this.tool = tool;
    this.wokenAt = null;
  }

  /** A subagent that goes on has had its answer, and the chat is as it was before the question. */
  #endApproval(): void {
    if (this.activity === 'approval') Object.assign(this, this.#beforeApproval);
  }

  #prompted(typed: boolean, now: number): Nudge {
    // A turn that was kept going or woken has just been told.
    const wasTold = !typed && (this.#turn.held || this.wokenAt !== null);
    if (!wasTold) this.#turn = { repeated: new Set(), woken: false, held: false };
    if (this.activity === 'idle') this.#noteLeftOpen();
    this.#work(null);
    return this.#ride(now, !wasTold);
  }

  /** What rides a running turn: anything new, and once a turn what is still unread. */
  #ride(now: number, mayRepeat: boolean): Nudge {
    const isNews = ({ id }: Unread): boolean => !this.#offers.has(id) || (mayRepeat && !this.#turn.repeated.has(id));
    const { cancelled } = this.#waiting;
    this.#waiting = { ...this.#waiting, cancelled: [] };
    return {
      unread: this.#waiting.unread.some(isNews) ? this.#offer(now) : [],
      owed: this.#remind(this.owed.filter(({ id }) => this.#reminders.get(id) === 'due')),
      cancelled,
    };
  }

  #stop(continued: boolean, now: number): Nudge {
    const { held, woken, repeated } = this.#turn;
    const mayHold = this.#waiting.autonomy > 0;
    const unreminded = this.owed.filter(({ id }) => (this.#reminders.get(id) ?? 'due') === 'due');
    for (const [id, reminder] of this.#reminders) if (reminder === 'given') this.#reminders.set(id, 'ignored');

    // Claude marks a woken turn as continued too. Any other has been kept going once already, by some hook.
    const wasHeld = held || (continued && !woken);
    const offers = mayHold && !wasHeld && this.#due(now).some(({ id }) => !repeated.has(id));
    if (!offers && !(mayHold && unreminded.length > 0)) {
      this.wokenAt = null;
      this.rest();
      return NOTHING;
    }
    this.#work(null);
    this.#turn.held = true;
    return { ...NOTHING, unread: offers ? this.#offer(now) : [], owed: this.#remind(unreminded) };
  }

  /** What is worth holding or starting a turn for. */
  #due(now: number): Unread[] {
    const offeredAt = ({ id }: Unread): number => this.#offers.get(id)?.at ?? Number.NEGATIVE_INFINITY;
    return this.#waiting.unread.filter((item) => wakes(item) && offeredAt(item) + this.#reoffer <= now);
  }

  /** A nudge counts all that is unread, so it offers all of it. The pause runs on through a repeat within it. */
  #offer(now: number): Unread[] {
    for (const { id } of this.#waiting.unread) {
      const before = this.#offers.get(id);
      if (before) this.#turn.repeated.add(id);
      if (!before || before.at + this.#reoffer <= now) this.#offers.set(id, { at: now, wakes: before?.wakes ?? 0 });
    }
    return this.#waiting.unread;
  }

  #remind(asks: Item[]): Item[] {
    for (const { id } of asks) this.#reminders.set(id, 'given');
    return asks;
  }
}
