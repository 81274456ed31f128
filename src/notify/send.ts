import type { NotifierKind, Push, Target } from '../protocol/notifiers.ts';
import { discord } from './discord.ts';
import { ntfy } from './ntfy.ts';
import { type Letter, post } from './post.ts';
import { slack } from './slack.ts';
import { webhook } from './webhook.ts';

const requestBuilders: Record<NotifierKind, (push: Push, target: Target) => Letter> = { ntfy, slack, discord, webhook };

/** Makes one attempt. Rejects with an error that is safe to show to the notifier's owner. */
export const send = (target: Target, push: Push, signal?: AbortSignal): Promise<void> =>
  post(target, requestBuilders[target.kind](push, target), signal);
