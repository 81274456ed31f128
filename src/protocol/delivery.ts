// A delivery as clients see it. Times are Unix milliseconds.

import { z } from 'zod';
import type {
  circumstancesSchema,
  deadlineSchema,
  deliverySchema,
  receiptSchema,
  traceEntrySchema,
} from './delivery-schemas.ts';

export const openStates = ['queued', 'held', 'offered', 'working'] as const;
export const goodOutcomes = ['answered', 'acked'] as const;
const badOutcomes = ['declined', 'failed', 'expired', 'cancelled'] as const;

export const stateSchema = z.enum([...openStates, ...goodOutcomes, ...badOutcomes]);
export type State = z.infer<typeof stateSchema>;

export const isOpen = (state: State): boolean => (openStates as readonly State[]).includes(state);
export const isBad = (state: State): boolean => (badOutcomes as readonly State[]).includes(state);

export const purposeSchema = z.enum(['ask', 'result', 'fyi']);
export type Purpose = z.infer<typeof purposeSchema>;

/** What people and agents can do to a delivery. */
export const steeringVerbs = ['retry', 'cancel', 'resume', 'ack'] as const;
export type Steering = (typeof steeringVerbs)[number];

/** Open, and worth waiting for. An fyi asks for nothing, and may stay open until its chat's next turn. */
export const isPending = ({ state, purpose }: { state: State; purpose: Purpose }): boolean =>
  isOpen(state) && purpose !== 'fyi';

/** Holds that come from the recipient's status, and end when that changes. */
export type RecipientHold = 'offline' | 'stopped' | 'crashed' | 'not_member' | 'login' | 'quota' | 'autonomy';
/** Holds that belong to the delivery itself. */
export type OwnHold = 'budget' | 'delegated' | 'restored';
export type Failure =
  'runtime_error' | 'empty_answer' | 'publish_refused' | 'attempts' | 'host_died' | 'left' | 'damaged';
export type Cancellation = 'by_request' | 'deleted' | 'unmentioned' | 'cause_cancelled' | 'handed_over';

/** The reasons that this version knows. Later versions may add more, so on the wire a reason is any string. */
export type Reason =
  | 'busy'
  | 'retrying'
  | RecipientHold
  | OwnHold
  | 'approval'
  | 'question'
  | 'stalled'
  | 'not_allowed'
  | 'queue_full'
  | 'edited'
  | Failure
  | Cancellation;

/** Whether this is the reason of a running turn that waits for a person. */
export const waitsForPerson = (reason: string | null): reason is 'approval' | 'question' =>
  reason === 'approval' || reason === 'question';

export type Deadline = z.infer<typeof deadlineSchema>;
export type TraceEntry = z.infer<typeof traceEntrySchema>;
export type Receipt = z.infer<typeof receiptSchema>;
export type Circumstances = z.infer<typeof circumstancesSchema>;
export type DeliveryView = z.infer<typeof deliverySchema>;

/** Whether it is the turn in which an agent reports on its background work. That is a result about no ask. */
export const isFollowUp = ({ purpose, about, automatic }: DeliveryView): boolean =>
  purpose === 'result' && about === null && !automatic;
