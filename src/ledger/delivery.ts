import type { Deadline, OwnHold, Purpose, Reason, RecipientHold, State } from '../protocol/delivery.ts';
import type { ErrorReason } from '../protocol/errors.ts';
import { digest, type NostrEvent } from '../protocol/event.ts';

export type RecipientType = 'person' | 'hosted' | 'outside' | 'chat';

/** A notice's code: a reason while the delivery is open, its state once it is not, or one of the last three. */
export type NoticeCode = Reason | State | 'delayed' | 'escalated' | 'denied';

export interface Place {
  channel: string;
  thread: string;
}

/** What a delivery inherits from the work that caused it. */
export interface Chain {
  /** The id of the delivery that began it. */
  id: string;
  origin: string;
  /** The event that began it, which proves the origin to a host. */
  event: string;
  budget: string;
  /** The authors of the workflows in it, and whoever set those off. It has no more say than any of them. */
  parties?: string[];
}

/** What is fixed when a delivery is made. */
export interface Envelope extends Place {
  id: string;
  purpose: Purpose;
  message: string;
  /** The sequence number of what made it. It sets the order of work, and where a turn's context ends. */
  seq: number;
  from: string;
  to: string;
  chain: Chain;
  cause: string | null;
  /** Where the recipient works on it. For a result that is where the recipient was when it asked. */
  session: Place;
  /** Whether the sender waits for a reply: any ask of an agent, and a question to a person. */
  awaited: boolean;
  /** For a result: its ask, and how that stood. */
  about: { ask: string; state: State; reason: Reason | null; answer: string | null } | null;
  /** The sender's own limit, in milliseconds. */
  within: number | null;
  /** It corrects the work in its thread, and so joins that turn and gets no turn of its own. */
  corrects: boolean;
  /** It was handed over from another agent, which admits its recipient to this one thread of a DM. */
  handedOver: boolean;
}

/** A runtime's request to do something that its profile does not allow. */
export interface Approval {
  id: string;
  command: string;
  since: number;
  /** Null while it waits. `timeout` is a denial that the host has yet to hear of. */
  resolution: 'decided' | 'timeout' | null;
}

/** The attempt that holds the lease, or that would get it back if its host returned. */
export interface Claim {
  /** A lease's id. */
  holder: string;
  /** The delivery by which the turn is known; a turn can take several results. */
  turn: string;
  progressAt: number;
  reportedAt: number;
  tool: string | null;
  /** The last message that the agent posted in this attempt. */
  lastMessage: { id: string; digest: string } | null;
  /** They are kept here so that they die with the attempt. */
  approvals: Approval[];
}

export interface Delivery extends Envelope {
  recipientType: RecipientType;
  state: State;
  reason: Reason | null;
  detail: string | null;
  /** For a refused answer: the refusal's code, if it has one. */
  refusalReason?: ErrorReason;
  /** Rises with each receipt. */
  revision: number;
  /** Numbers every attempt. `failures` counts only those that ended badly. */
  attempt: number;
  failures: number;
  /** Attempts that a host took with it when it died. They are no failures, but they have a limit of their own. */
  lostAttempts: number;
  claim: Claim | null;
  hold: OwnHold | null;
  /** Whether it has ever been offered or taken. */
  reached: boolean;
  /** Whether the recipient has other work first. */
  behind: boolean;
  answer: string | null;
  /** The owner's signed word that it may run, whoever sent it. */
  consent: NostrEvent | null;

  createdAt: number;
  since: number;
  /** Since when it has not moved, through any change of reason. */
  stuckSince: number | null;
  retryAt: number | null;
  expiresAt: number | null;
  next: Deadline | null;

  /** The notice that covers its present state. */
  noticed: NoticeCode | null;
  /** Set while people have been told that it is stuck. */
  escalatedAt: number | null;
  escalations: number;
}

/** How the recipient stands toward one delivery, right now. */
export interface RecipientStatus {
  recipientType: RecipientType;
  refusal: 'not_allowed' | 'left' | null;
  hold: RecipientHold | null;
  /** When a quota resets, if that is known. */
  until: number | null;
  behind: boolean;
}

/** Ids are derived, so that deciding the same write twice gives the same deliveries. */
export const deliveryId = (...parts: Array<string | number>): string => digest(['delivery', ...parts].join(':'));

export const waitingApprovals = ({ claim }: Delivery): Approval[] =>
  claim?.approvals.filter(({ resolution }) => resolution === null) ?? [];

/** Whether a chat would get this by fetching now. Fetching shows that it is neither away nor in need of a wake. */
export const isUnread = ({ state, reason }: Delivery): boolean =>
  state === 'queued' || state === 'offered' || (state === 'held' && (reason === 'autonomy' || reason === 'offline'));

export const inOrder = (deliveries: Delivery[]): Delivery[] =>
  deliveries.toSorted((a, b) => a.seq - b.seq || (a.id < b.id ? -1 : 1));
