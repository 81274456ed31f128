// Derives an agent's presence and status from leases. Nobody sets an agent's status directly.

import type { RecipientHold } from '../protocol/delivery.ts';
import type { Agent } from '../protocol/directory.ts';
import type { RuntimeReport } from '../protocol/host-operations.ts';
import type { AgentStatus } from '../protocol/shapes.ts';
import type { ChatActivity } from '../protocol/terminal-chats.ts';
import type { Delivery } from './delivery.ts';

export interface Runtime extends Omit<RuntimeReport, 'agent'> {
  /** `wakes`: whether the host can start a turn in this chat. */
  chat?: { activity: ChatActivity; wakes: boolean; seenAt: number };
}

/** One run of a host, or of a relay node on behalf of the outside agents connected to it. */
export interface Lease {
  id: string;
  /** Null for a relay node. */
  host: string | null;
  live: boolean;
  beat: number;
  beatAt: number;
  /** By agent. A host leaves out sleeping agents; a relay node lists the outside agents that are connected to it. */
  runtimes: Record<string, Runtime>;
  /** Turns that are still running although their delivery is closed. */
  closedTurns: Array<{ agent: string; thread: string; delivery?: string }>;
}

export interface Presence {
  hold: RecipientHold | null;
  until: number | null;
  resets: boolean;
  detail: string | null;
  sandboxFailed: boolean;
  runtime: Runtime | undefined;
  /** Whether a turn is still running although its delivery is closed. */
  hasClosedTurn: boolean;
}

export const leaseCovers = (lease: Lease, agent: Agent): boolean =>
  lease.host === null ? agent.hosts.length === 0 && agent.pubkey in lease.runtimes : agent.hosts.includes(lease.host);

export function presenceOf(agent: Agent, leases: Lease[]): Presence {
  const reports = leases
    .filter((lease) => lease.live && leaseCovers(lease, agent))
    .map(({ runtimes }) => runtimes[agent.pubkey]);
  // An agent on several hosts is held only if all of them hold it.
  const hold = reports.every((report) => report?.hold) ? reports[0]?.hold : undefined;
  const runtime =
    reports.find((report) => report?.status === 'running') ?? reports.find((report) => report !== undefined);
  const hasClosedTurn = leases.some((lease) => lease.closedTurns.some((turn) => turn.agent === agent.pubkey));
  const reason = agent.stopped ? 'stopped' : reports.length === 0 ? 'offline' : (hold?.reason ?? null);
  return {
    hold: reason,
    until: hold?.until ?? null,
    resets: hold?.resets ?? false,
    detail: hold?.detail ?? null,
    sandboxFailed: reason === 'crashed' && hold?.cause === 'sandbox',
    runtime,
    hasClosedTurn,
  };
}

export function statusOf(
  { hold, runtime, hasClosedTurn }: Presence,
  open: Delivery[],
): { status: AgentStatus; reason: string | null } {
  if (hold === 'stopped' || hold === 'offline' || hold === 'crashed') return { status: hold, reason: null };
  if (hold) return { status: 'held', reason: hold };
  if (runtime?.status === 'starting') return { status: 'starting', reason: null };

  const working = open.filter(({ state }) => state === 'working');
  const has = (reason: string): boolean => working.some((delivery) => delivery.reason === reason);
  if (has('stalled')) return { status: 'stalled', reason: null };
  if (runtime?.chat) {
    const { activity } = runtime.chat;
    return activity === 'approval' ? { status: 'working', reason: activity } : { status: activity, reason: null };
  }
  if (working.length > 0 || hasClosedTurn)
    return { status: 'working', reason: ['approval', 'question'].find(has) ?? null };
  return { status: runtime?.status === 'running' ? 'idle' : 'asleep', reason: null };
}

/** The holds that only the agent's owner can end. */
export const needsOwner = (hold: string | null): hold is 'crashed' | 'login' => hold === 'crashed' || hold === 'login';
