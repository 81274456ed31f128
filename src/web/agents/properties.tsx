// An agent's properties, formatted for both the agent table and the agent's own page.

import type { ReactNode } from 'react';
import { waitsForPerson } from '../../protocol/delivery.ts';
import type { AgentView, ChatView } from '../../protocol/shapes.ts';
import { harnessTitles } from '../../protocol/terminal-chats.ts';
import { formatSpan, SECOND } from '../../protocol/time.ts';
import { Status, statusTone } from '../ui/status.tsx';
import { formatDateTime } from '../ui/time.ts';
import { useClock } from '../workspace/use-clock.ts';

const reasonLabels: Record<string, string> = {
  approval: 'waiting for approval',
  question: 'waiting for an answer',
  login: 'needs a login',
  quota: 'usage limit',
  autonomy: 'cannot be woken',
  left: 'the chat has ended',
};

export function AgentStatus({ agent: { status, reason } }: { agent: AgentView }): ReactNode {
  return (
    <Status tone={waitsForPerson(reason) || reason === 'autonomy' ? 'warn' : statusTone(status)}>
      {status}
      {reason && `: ${reasonLabels[reason] ?? reason}`}
    </Status>
  );
}

/** What the agent is doing, so that the user can tell a hung agent from a busy one. */
export function AgentActivity({ agent: { status, tool, progressAt, until } }: { agent: AgentView }): ReactNode {
  const clock = useClock(progressAt === null ? null : SECOND);
  if (until !== null) return `next try at ${clock.format(until)}`;
  if (progressAt !== null) return `${tool ? `${tool}; ` : ''}progress ${formatSpan(clock.now - progressAt)} ago`;
  return status === 'asleep' ? 'a mention wakes it' : null;
}

export function formatHosts({ type, hosts }: AgentView): string {
  if (type === 'outside') return 'its own client';
  const formatSilence = (since: number | null): string =>
    since === null ? '' : `, silent since ${formatDateTime(since)}`;
  const names = hosts.map(({ name, silentSince }) => name + formatSilence(silentSince)).join('; ');
  return type === 'chat' ? `a terminal on ${names}` : names;
}

const autonomyLabels = [
  '0: gets messages only during a turn',
  '1: a message can also keep its turn from ending',
  '2: is also woken when idle',
];

/** Every value is empty if the agent is not a terminal chat. */
export const terminalChatProperties = ({
  harness,
  rooms,
  autonomy,
  lastSeen,
}: Partial<ChatView> = {}): Record<string, string> => ({
  Harness: harness ? harnessTitles[harness] : '',
  Rooms: rooms?.join(', ') ?? '',
  Autonomy: (typeof autonomy === 'number' && autonomyLabels[autonomy]) || '',
  'Last seen': lastSeen ? formatDateTime(lastSeen) : '',
});

export const TypeTag = ({ agent: { type } }: { agent: AgentView }): ReactNode =>
  type !== 'hosted' && <span className="tag">{type}</span>;
