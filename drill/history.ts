// What the checker is given: the drill's own records, and the log as any member can read it. Times are Unix milliseconds.
import type { Receipt } from '../src/protocol/delivery.ts';
import type { FaultKind } from './fault-kinds.ts';

export interface Span {
  from: number;
  to: number;
}

/** A mention that the relay said it had stored. */
export interface Accepted {
  id: string;
  text: string;
  channel: string;
  thread: string;
}

export interface Struck extends Span {
  kind: FaultKind;
  /** The agents that it could touch. */
  agents: string[];
  isMidTurn: boolean;
}

export interface Message extends Accepted {
  from: string;
}

export interface Notice {
  code: string;
  channel: string;
  thread: string;
  deliveries: string[];
  at: number;
}

export interface History {
  accepted: Accepted[];
  faults: Struck[];
  /** When no relay could write. */
  outages: Span[];
  /** The messages that reached a subscriber who sat through all the faults. */
  followed: string[];
  messages: Message[];
  notices: Notice[];
  /** Of the deliveries to agents. */
  receipts: Receipt[];
  endedAt: number;
}
