import type { NotifierTarget, PushType } from '../protocol/notifiers.ts';
import type { NotifierView } from '../protocol/operations/notifiers.ts';
import type { AutomaticType } from '../protocol/tasks.ts';

export interface Notifier extends NotifierTarget, Pick<NotifierView, 'id' | 'withText' | 'sentAt' | 'error'> {
  person: string;
  createdAt: number;
}

/** A private origin that the workspace's owner lets every notifier reach. Its id is the origin's digest. */
export interface AllowedOrigin {
  id: string;
  origin: string;
}

/** One thing to notify a person about. Notifications with the same topic share a push. */
export interface Notification {
  type: PushType;
  /** The agent, host or workflow that it is about, and the cause. */
  topic: string;
  /** Set if it is about a task's check or merge, and not about a message. */
  automatic?: AutomaticType;
  /** Whom it is about, as named in the push. */
  subject: string;
  /** The text that follows the subject and the count in the push. */
  cause: string;
  /** The message to link to, if the person can read it. */
  message: string | null;
  /** For a notification about an ongoing state: the delivery, and when that state began. */
  about: { delivery: string; since: number } | null;
  /** For a reminder: the task, and the key of its wait. */
  wait?: { task: string; key: string; isQuestion?: boolean };
}

/** A notification in one notifier's queue. It is kept for a while after sending, to suppress repeats on its topic. */
export interface QueuedNotification extends Notification {
  id: string;
  notifier: string;
  at: number;
  state: 'waiting' | 'sending' | 'sent';
  tries: number;
  /** Depending on `state`: when to send it, when to assume that the sending node lost it, or when to check it again. */
  dueAt: number;
}
