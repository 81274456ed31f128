// Single facts about an agent, as the table and its own page both show them.

import type { ReactNode } from 'react';
import type { AgentView, ChatView } from '../../protocol/shapes.ts';
import { harnessTitles } from '../../protocol/terminal-chats.ts';
import { formatSpan, SECOND } from '../../protocol/time.ts';
import { Status, toneOf } from '../ui/status.tsx';
import { formatMoment } from '../ui/time.ts';
import { useClock } from '../workspace/use-clock.ts';

const reasons: Record<string, string> = {
  approval: 'waits for approval',
  login: 'needs a login',
  quota: 'usage limit',
  autonomy: 'cannot be woken',
  left: 'the chat has ended',
};

export function AgentStatus({ agent: { status, reason } }: { agent: AgentView }): ReactNode {
  return (
    <Status tone={reason === 'approval' || reason === 'autonomy' ? 'warn' : toneOf(status)}>
      {status}
      {reason && `: ${reasons[reason] ?? reason}`}
    </Status>
  );
}

/** What tells dead from thinking. */
export function Doing({ agent: { status, tool, progressAt, until } }: { agent: AgentView }): ReactNode {
  const clock = useClock(progressAt === null ? null : SECOND);
  if (until !== null) return `tried again at ${clock.format(until)}`;
  if (progressAt !== null) return `${tool ? `${tool}; ` : ''}progress ${formatSpan(clock.now - progressAt)} ago`;
  return status === 'asleep' ? 'a mention wakes it' : null;
}

export function hostsOf({ type, hosts }: AgentView): string {
  if (type === 'outside') return 'a client of its own';
  const silence = (since: number | null): string => (since === null ? '' : `, silent since ${formatMoment(since)}`);
  const names = hosts.map(({ name, silentSince }) => name + silence(silentSince)).join('; ');
  return type === 'chat' ? `a terminal on ${names}` : names;
}

const autonomies = ['0: told only during a turn', '1: also kept from ending a turn', '2: also woken when idle'];

/** Nothing, for an agent that is no chat. */
export const chatFacts = ({ harness, rooms, autonomy, lastSeen }: Partial<ChatView> = {}): Record<string, string> => ({
  Harness: harness ? harnessTitles[harness] : '',
  Rooms: rooms?.join(', ') ?? '',
  Autonomy: autonomies[autonomy ?? -1] ?? '',
  'Last seen': lastSeen ? formatMoment(lastSeen) : '',
});

export const TypeTag = ({ agent: { type } }: { agent: AgentView }): ReactNode =>
  type !== 'hosted' && <span className="tag">{type}</span>;
