import type { ApprovalDetails } from '../protocol/approvals.ts';
import type { Deadline, OwnHold, Purpose, Reason, RecipientHold, State } from '../protocol/delivery.ts';
import type { ErrorReason } from '../protocol/errors.ts';
import { digest, type NostrEvent } from '../protocol/event.ts';
import type { ExternalSource } from '../protocol/external.ts';
import type { Question } from '../protocol/questions.ts';

import type { AutomaticTurn } from '../protocol/tasks.ts';

export type RecipientType = 'person' | 'hosted' | 'outside' | 'chat';

/** A notice's code: the reason of an open delivery, the state of a closed delivery, or one of four events. */
export type NoticeCode = Reason | State | 'delayed' | 'escalated' | 'denied' | 'unanswered';

export interface Place {
  channel: string;
  thread: string;
}

/** What a delivery inherits from the work that caused it. */
export interface Chain {
  /** The id of the chain's first delivery. */
  id: string;
  origin: string;
  /** The event that started the chain. It proves the origin to a host. */
  event: string;
  budget: string;
  /**
   * The authors of the workflows in the chain, and whoever triggered them. An agent accepts an ask only if it accepts
   * all of these.
   */
  parties?: string[];
  /** The token that began the chain. It is one of the parties too, and its owner is the origin. */
  token?: string;
  /** Of the people's keys behind its start and its workflows, those that came by a reset or after one. */
  resetKeys?: string[];
  /** The ids of the workflows that this work follows from. It triggers none of them again. */
  workflows?: string[];
  /** Set if the chain began with text that nobody signed. */
  external?: ExternalSource;
}

/** The fields that never change after a delivery is created. */
export interface Envelope extends Place {
  id: string;
  purpose: Purpose;
  message: string;
  /** The sequence number of the event that created the delivery. It orders the work, and ends a turn's context. */
  seq: number;
  from: string;
  to: string;
  chain: Chain;
  cause: string | null;
  /** The id of the first message of what a person asked for, from which this follows. */
  task: string;
  /** Where the recipient works on the delivery. For a result, that is where the recipient was when it asked. */
  session: Place;
  /** Whether the sender waits for a reply. True for any ask to an agent, and for a question to a person. */
  awaited: boolean;
  /** For a result: its ask, and the ask's status at that time. */
  about: { ask: string; state: State; reason: Reason | null; answer: string | null } | null;
  /** The sender's time limit, in milliseconds. */
  within: number | null;
  /** Whether it corrects the work in its thread. A correction joins that turn instead of getting its own. */
  corrects: boolean;
  /**
   * Whether it was handed over from another agent. The recipient then gets this one thread of a DM that it is not in.
   */
  handedOver: boolean;
  /** For a result that is the agent's own background work: the id by which its host knows that work. */
  followUp?: string;
  /** Set for a follow-up that the relay has queued for a revision. */
  automatic?: AutomaticTurn;
}

/** Something that a running turn needs from a person. */
export interface PersonRequest {
  id: string;
  since: number;
  /** For how much of the time since then no relay ran. */
  pausedMs?: number;
  /** Null while the request waits. `timeout` is a denial that has not reached the host yet. */
  resolution: 'decided' | 'timeout' | null;
}

/** A runtime's request to do something that its profile does not allow. */
export interface Approval extends PersonRequest {
  command: string;
  details?: ApprovalDetails;
}

export interface AskedQuestion extends PersonRequest {
  question: Question;
}

/** The attempt that a host is running, or that the host could continue if it came back online. */
export interface Claim {
  /** A lease's id. */
  holder: string;
  /** The id of the delivery that identifies the turn. One turn can handle several results. */
  turn: string;
  /** When the attempt began, moved later by each wait for a person or for its host. */
  runningSince?: number;
  /** Whether the attempt has escalated for running longer than `toolTimeout`. */
  ranLong?: boolean;
  progressAt: number;
  reportedAt: number;
  tool: string | null;
  /** The last message that the agent posted in this attempt. */
  lastMessage: { id: string; digest: string } | null;
  /** Stored in the claim, so that they end with the attempt. */
  approvals: Approval[];
  questions?: AskedQuestion[];
  /** Whether the owner denied the last request, and no tool has run since. */
  isDenied?: boolean;
  /** Whether the host lets another turn start while this one waits for a person. */
  yieldsSlot?: boolean;
}

export interface Delivery extends Envelope {
  recipientType: RecipientType;
  state: State;
  reason: Reason | null;
  detail: string | null;
  /** For a refused answer: the refusal's code, if it has one. */
  refusalReason?: ErrorReason;
  /** Increases with each receipt. */
  revision: number;
  /** Counts every attempt. `failures` counts only the failed attempts. */
  attempt: number;
  failures: number;
  /** Attempts that were lost when their host died. They do not count as failures, but have their own limit. */
  lostAttempts: number;
  claim: Claim | null;
  hold: OwnHold | null;
  /** Whether the delivery has ever been offered or claimed. */
  reached: boolean;
  /** Whether the recipient has other work to do first. */
  behind: boolean;
  answer: string | null;
  /** The owner's signed consent to run this ask, whoever sent it. */
  consent: NostrEvent | null;
  /** Set if an edit removed the mention after work began. Later attempts get the text as of this sequence number. */
  editsUpTo?: number;
  /** Set if its record was damaged. Its chain, which limits what it may do, is then uncertain, so it never runs again. */
  isRebuilt?: true;

  createdAt: number;
  since: number;
  /** For how much of the time since then no relay ran. */
  pausedMs?: number;
  /** When the delivery stopped making progress. A change of reason does not reset this. */
  stuckSince: number | null;
  /** How long it has waited for its recipient in earlier states. */
  waitedMs?: number;
  retryAt: number | null;
  expiresAt: number | null;
  next: Deadline | null;

  /** The notice that was posted about its current state. */
  noticed: NoticeCode | null;
  /** When people were notified that the delivery is stuck. Cleared when it recovers. */
  escalatedAt: number | null;
  escalations: number;
}

/** Whether the recipient can take one delivery right now, and if not, why. */
export interface RecipientStatus {
  recipientType: RecipientType;
  refusal: 'not_allowed' | 'left' | null;
  hold: RecipientHold | null;
  /** When a quota resets, if that is known. */
  until: number | null;
  behind: boolean;
}

/** Ids are derived, not random, so that running the same write twice creates the same deliveries. */
export const deliveryId = (...parts: Array<string | number>): string => digest(['delivery', ...parts].join(':'));

/** The time from which the limits on a state or a request are counted. */
export const countsFrom = ({ since, pausedMs = 0 }: Pick<PersonRequest, 'since' | 'pausedMs'>): number =>
  since + pausedMs;

export const waitingApprovals = ({ claim }: Delivery): Approval[] =>
  claim?.approvals.filter(({ resolution }) => resolution === null) ?? [];

export const waitingQuestions = ({ claim }: Delivery): AskedQuestion[] =>
  claim?.questions?.filter(({ resolution }) => resolution === null) ?? [];

export const waitingRequests = (delivery: Delivery): PersonRequest[] => [
  ...waitingApprovals(delivery),
  ...waitingQuestions(delivery),
];

export const requestsIn = (claim: Claim | null | undefined): PersonRequest[] => [
  ...(claim?.approvals ?? []),
  ...(claim?.questions ?? []),
];

/**
 * Whether a chat would get this delivery by fetching now. A chat that fetches is online and awake, so the holds
 * `offline` and `autonomy` do not apply.
 */
export const isUnread = ({ state, reason }: Delivery): boolean =>
  state === 'queued' || state === 'offered' || (state === 'held' && (reason === 'autonomy' || reason === 'offline'));

export const sortBySeq = (deliveries: Delivery[]): Delivery[] =>
  deliveries.toSorted((a, b) => a.seq - b.seq || (a.id < b.id ? -1 : 1));
