// Agents that answer instantly on a real host.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import type { NostrEvent } from '../../src/protocol/event.ts';
import type { Machine } from '../../test/support/machine.ts';
import type { Scope } from '../../test/support/scope.ts';
import { connectOwner, type Owner } from './owner.ts';

export const INSTANT_AGENT = `node '${fileURLToPath(new URL('instant-agent.js', import.meta.url))}'`;

export interface InstantAgents {
  agents: string[];
  mention: Owner['mention'];
  /** Resolves when the answer arrives, with the milliseconds from sending the mention to the agent's prompt. */
  ask(mention: NostrEvent): Promise<number>;
}

export async function timeToPrompt(owner: Owner, mention: NostrEvent): Promise<number> {
  const sentAt = process.hrtime.bigint();
  const reply = await owner.send(mention);
  assert.match(reply, /^\d+$/);
  return Number(BigInt(reply) - sentAt) / 1e6;
}

/** `machine` is the owner's machine, and its host must be running. The agents have no sandbox. */
export async function startInstantAgents(
  machine: Machine,
  { size, url }: { size: number; url: string },
  scope: Scope,
): Promise<InstantAgents> {
  const agents = Array.from({ length: size }, (_, index) => `agent${index + 1}`);
  for (const name of agents) await machine.wilco('agents', 'add', name, '--acp', INSTANT_AGENT, '--no-sandbox');
  const owner = await connectOwner(machine, url, scope);
  return { agents, mention: owner.mention, ask: (mention) => timeToPrompt(owner, mention) };
}
