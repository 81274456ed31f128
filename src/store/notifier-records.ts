import type { PushType, Target } from '../protocol/notifiers.ts';
import type { NotifierView } from '../protocol/operations/notifiers.ts';

export interface Notifier extends Target, Pick<NotifierView, 'id' | 'withText' | 'sentAt' | 'error'> {
  person: string;
  createdAt: number;
}

/** A private origin that the workspace's owner lets every notifier reach. Its id is the origin's digest. */
export interface AllowedOrigin {
  id: string;
  origin: string;
}

/** One thing that a person should hear of. All news of one topic share a push. */
export interface Notification {
  type: PushType;
  /** The agent, host or workflow that it is about, and the cause. */
  topic: string;
  /** Who it is about, as a push names them. */
  subject: string;
  /** Follows the subject and the count. */
  cause: string;
  /** The message to link to, if the person can read it. */
  message: string | null;
  /** For news that stays true for a time: its delivery, and when that came to be so. */
  about: { delivery: string; since: number } | null;
}

/** News in one notifier's queue. It is kept for a while once told, since it then keeps its topic quiet. */
export interface QueuedNotification extends Notification {
  id: string;
  notifier: string;
  at: number;
  state: 'waiting' | 'sending' | 'sent';
  tries: number;
  /** When it is sent, given up as lost by the node that was sending it, or looked at again. */
  dueAt: number;
}
