// What can happen to a delivery.

import type { OwnerVerdict } from '../protocol/approvals.ts';
import type { Cancellation, Failure } from '../protocol/delivery.ts';
import type { ErrorReason } from '../protocol/errors.ts';
import type { NostrEvent } from '../protocol/event.ts';
import type { Timers } from '../protocol/time.ts';
import type { Approval, AskedQuestion, RecipientStatus } from './delivery.ts';

export interface StepContext {
  now: number;
  timers: Timers;
  recipient: RecipientStatus;
}

export interface Progress {
  holder: string;
  quietMs: number;
  tool: string | null;
  /** How long an exec agent's command has run. */
  commandMs?: number;
  approvals: Array<Pick<Approval, 'id' | 'command' | 'details'>>;
  yieldsSlot?: boolean;
  questions?: Array<Pick<AskedQuestion, 'id' | 'question'>>;
}

export type Input =
  /** The recipient's status may have changed. */
  | { type: 'review' }
  /** A deadline may have passed. */
  | { type: 'tick' }
  | { type: 'offer' }
  | { type: 'claim'; holder: string; turn: string }
  /** A chat has read an ask. */
  | { type: 'fetch'; holder: string }
  | ({ type: 'progress' } & Progress)
  /** A person has approved or denied a request, or answered a question. */
  | { type: 'decide'; approval: string; verdict?: OwnerVerdict }
  /** The host refused that decision or answer, so the request waits again. */
  | { type: 'decision_refused'; request: string }
  /** An edit has removed the mention too late to cancel the ask or, without `editsUpTo`, has restored it. */
  | { type: 'edit'; editsUpTo?: number }
  | { type: 'post'; id: string; digest: string }
  /** The host's lease expired. The claim is kept, in case the host comes back with the turn still running. */
  | { type: 'lease_expired' }
  /** The attempt ended without failing. */
  | { type: 'release' }
  | { type: 'fault'; reason: Failure; detail: string | null; retry: boolean; refusalReason?: ErrorReason }
  | { type: 'decline'; reason: 'not_allowed' | 'queue_full' | 'edited'; detail: string | null }
  | { type: 'hold'; reason: 'budget' | 'delegated' }
  /** The delivery was restored from a backup. */
  | { type: 'restore' }
  | { type: 'unhold' }
  /** `turnContinues`: the answer came from the running attempt, which may finish its turn. */
  | { type: 'answer'; id: string; turnContinues: boolean }
  | { type: 'ack' }
  | { type: 'cancel'; reason: Cancellation; detail: string | null }
  | { type: 'reopen'; hold: 'budget' | 'delegated' | null; consent: NostrEvent | null };

/** Ends a delivery that the relay cannot handle because of what is stored. */
export const DAMAGED: Input = { type: 'fault', reason: 'damaged', detail: null, retry: false };
