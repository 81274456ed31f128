import type { NotifierKind, NotifierTarget, Push } from '../protocol/notifiers.ts';
import { discord } from './discord.ts';
import { ntfy } from './ntfy.ts';
import { type PushRequest, post } from './post.ts';
import { slack } from './slack.ts';
import { webhook } from './webhook.ts';

const requestBuilders: Record<NotifierKind, (push: Push, target: NotifierTarget) => PushRequest> = {
  ntfy,
  slack,
  discord,
  webhook,
};

/** Makes one attempt. Rejects with an error that is safe to show to the notifier's owner. */
export const sendPush = (target: NotifierTarget, push: Push, signal?: AbortSignal): Promise<void> =>
  post(target, requestBuilders[target.kind](push, target), signal);
