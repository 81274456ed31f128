// Decides on a sandboxed agent's connections to hosts that its settings do not list.
import ipaddr from 'ipaddr.js';
import type { AgentSpec } from '../../home/agents.ts';
import { type Connection, formatConnection } from '../../protocol/network-hosts.ts';
import type { Rule } from '../../protocol/rules.ts';
import { type ApprovalRequest, allows } from '../rules/match.ts';
import type { TurnControl } from '../runtimes/runtime.ts';
import { type Block, explainBlock, showBlock } from '../runtimes/show-block.ts';

/** A turn that is running. A connection does not say which one it is for. */
export interface ConnectingTurn {
  control: Pick<TurnControl, 'approve' | 'onStep' | 'note'>;
  directory: string;
  hasToolRunning: boolean;
  /** The decisions, made or awaited, by host. Each lasts as long as the turn. */
  connections: Map<string, Promise<boolean>>;
}

export interface ConnectionContext {
  agent: Pick<AgentSpec, 'name' | 'allow' | 'cwd'>;
  rules: Rule[];
  turns: ConnectingTurn[];
  /** Called for a connection that is refused with no turn to show it in. */
  onBlocked(explanation: string): void;
}

const MAX_HOSTS_PER_TURN = 200;

/** This machine, its network and a cloud's metadata service trust whoever can reach them. */
export function isPrivate(host: string): boolean {
  const address = host.replace(/^\[|\]$/g, '');
  return /(^|\.)localhost$/.test(host) || (ipaddr.isValid(address) && ipaddr.process(address).range() !== 'unicast');
}

const blockOf = (target: string): Block => ({
  what: `blocked a connection to ${target}`,
  flags: `--network ${target}`,
});

async function decideInTurn(
  turn: ConnectingTurn,
  request: ApprovalRequest,
  agent: string,
  mayAsk: boolean,
): Promise<boolean> {
  const { command: target } = request;
  if (mayAsk && (await turn.control.approve({ ...request, directory: turn.directory }))) return true;
  showBlock(turn.control, agent, blockOf(target));
  return false;
}

export async function mayConnect(
  connection: Connection,
  { agent, rules, turns, onBlocked }: ConnectionContext,
): Promise<boolean> {
  const target = formatConnection(connection);
  const request: ApprovalRequest = { kind: 'network', command: target, subject: target, directory: agent.cwd };
  const mayAsk = !isPrivate(connection.host);
  if (mayAsk && (agent.allow === 'all' || rules.some((rule) => allows(rule, request)))) return true;

  const earlier = turns.map(({ connections }) => connections.get(target)).find(Boolean);
  if (earlier) return earlier;
  const turn = turns.findLast(({ hasToolRunning }) => hasToolRunning) ?? turns.at(-1);
  if (!turn || turn.connections.size >= MAX_HOSTS_PER_TURN) {
    onBlocked(explainBlock(agent.name, blockOf(target)));
    return false;
  }
  const decision = decideInTurn(turn, request, agent.name, mayAsk);
  turn.connections.set(target, decision);
  return decision;
}
