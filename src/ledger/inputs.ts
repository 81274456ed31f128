// What can happen to a delivery.
import type { Cancellation, Failure } from '../protocol/delivery.ts';
import type { ErrorReason } from '../protocol/errors.ts';
import type { NostrEvent } from '../protocol/event.ts';
import type { Timers } from '../protocol/time.ts';
import type { Approval, RecipientStatus } from './delivery.ts';

export interface StepContext {
  now: number;
  timers: Timers;
  recipient: RecipientStatus;
}

export interface Progress {
  holder: string;
  quietMs: number;
  tool: string | null;
  approvals: Array<Pick<Approval, 'id' | 'command'>>;
}

export type Input =
  /** The recipient's standing may have changed. */
  | { type: 'review' }
  /** A deadline may have come. */
  | { type: 'tick' }
  | { type: 'offer' }
  | { type: 'claim'; holder: string; turn: string }
  /** A chat has read an ask. */
  | { type: 'fetch'; holder: string }
  | ({ type: 'progress' } & Progress)
  /** The owner has approved or denied a request. */
  | { type: 'decide'; approval: string }
  | { type: 'say'; id: string; digest: string }
  /** The lease ran out. The attempt is kept in mind, in case its host comes back with it. */
  | { type: 'lapse' }
  /** The attempt is over, through no fault. */
  | { type: 'release' }
  | { type: 'fault'; reason: Failure; detail: string | null; retry: boolean; refusalReason?: ErrorReason }
  | { type: 'decline'; reason: 'not_allowed' | 'queue_full' | 'edited'; detail: string | null }
  | { type: 'hold'; reason: 'budget' | 'delegated' }
  /** It has come back from a backup. */
  | { type: 'restore' }
  | { type: 'unhold' }
  /** `goesOn`: the answer came from the attempt that is running, which may finish its turn. */
  | { type: 'answer'; id: string; goesOn: boolean }
  | { type: 'ack' }
  | { type: 'cancel'; reason: Cancellation; detail: string | null }
  | { type: 'reopen'; hold: 'budget' | 'delegated' | null; consent: NostrEvent | null };
