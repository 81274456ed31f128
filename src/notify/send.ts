import type { NotifierKind, Push, Target } from '../protocol/notifiers.ts';
import { discord } from './discord.ts';
import { ntfy } from './ntfy.ts';
import { type Letter, post } from './post.ts';
import { slack } from './slack.ts';
import { webhook } from './webhook.ts';

const senders: Record<NotifierKind, (push: Push, target: Target) => Letter> = { ntfy, slack, discord, webhook };

/** One try. It rejects with an error that the notifier's person may be shown. */
export const send = (target: Target, push: Push, stop?: AbortSignal): Promise<void> =>
  post(target, senders[target.kind](push, target), stop);
