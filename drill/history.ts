// The checker's input: the drill's own records, and the log that every member can read. Times are Unix milliseconds.
import type { Receipt } from '../src/protocol/delivery.ts';
import type { FaultKind } from './fault-kinds.ts';

export interface Span {
  from: number;
  to: number;
}

/** A mention that the relay said it had stored. */
export interface AcceptedMention {
  id: string;
  text: string;
  channel: string;
  thread: string;
}

export interface InjectedFault extends Span {
  kind: FaultKind;
  /** The agents that the fault could affect. */
  agents: string[];
  isMidTurn: boolean;
}

export interface Message extends AcceptedMention {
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
  accepted: AcceptedMention[];
  faults: InjectedFault[];
  /** The spans in which no relay could write. */
  outages: Span[];
  /** The ids of the messages that reached a subscriber who stayed subscribed through all the faults. */
  followed: string[];
  messages: Message[];
  notices: Notice[];
  /** The receipts of deliveries to agents. */
  receipts: Receipt[];
  /** The processes that outlived their hosts. */
  leftRunning: string[];
  endedAt: number;
}
