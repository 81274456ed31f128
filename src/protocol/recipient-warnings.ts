// Warnings about a recipient, shown to the writer before a message is sent.
import { type Clock, explain } from './explain.ts';
import type { Output } from './operations/index.ts';
import type { AgentView } from './shapes.ts';
import { formatSpan } from './time.ts';

export type Recipient = Output<'draft'>['recipients'][number];

export interface RecipientWarning {
  text: string;
  /** What the writer can do to fix it right away. */
  fix: 'start' | 'restart' | 'add' | null;
}

interface WarningContext {
  /** The writer's handle. */
  writer: string;
  clock: Clock;
  respondTo?: AgentView['respondTo'];
}

/** Null if the recipient would get to the message without anyone's help. */
export function recipientWarning(
  recipient: Recipient,
  { writer, clock, respondTo }: WarningContext,
): RecipientWarning | null {
  const { name, state, reason, circumstances } = recipient;
  const { owner, host } = circumstances;
  if (state !== 'held' && state !== 'declined') return null;
  const warn = (text: string, fix: RecipientWarning['fix'] = null): RecipientWarning => ({ text, fix });

  if (reason === 'not_member') return warn(`${name} is not in this channel.`, 'add');
  if (reason === 'stopped' && writer === owner) return warn(`${name} is stopped.`, 'start');
  if (reason === 'stopped') return warn(`${name} is stopped; this will wait until ${owner} starts it.`);
  if (reason === 'crashed' && writer === owner) return warn(`${name} has crashed.`, 'restart');
  if (reason === 'not_allowed' && respondTo === 'owner' && !circumstances.resetRefusal)
    return warn(`${name} answers only its owner, ${owner}.`);
  if (reason === 'offline' && host?.silentSince)
    return warn(`${name}'s host has been offline for ${formatSpan(clock.now - host.silentSince)}; this will wait.`);

  const { cause } = explain(
    { id: '', to: name, state, reason, purpose: 'ask' as const, attempt: 0, origin: writer, circumstances },
    clock,
  );
  return warn(`This will ${state === 'held' ? 'wait' : 'be declined'}: ${cause}.`);
}

/** For a DM with someone else's agent. */
export const soloChatWarning = ({ name, circumstances: { owner } }: Recipient): string =>
  `${name} answers in a Solo chat, which its owner ${owner} can read.`;
