// The origin rule: an agent's memory is used only in work for its owner, and a session that has seen the memory never
// serves anyone else.

import { existsSync } from 'node:fs';
import { type Caller as MemoryCaller, type MemoryRoute, memoryRoute } from '../../client/memory.ts';
import type { Wilco } from '../../client/wilco.ts';
import type { HostedAgent } from '../../home/agents.ts';
import { writePrivate } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import type { OwnerKeys } from '../../home/pairing.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import type { Key } from '../../protocol/keys.ts';
import { isWithin, SECOND } from '../../protocol/time.ts';
import { externalSourceOf } from '../trust/external.ts';
import { findProblemWithTurn } from '../trust/verify.ts';

/** A turn may wait for minutes on its host, as for a worktree's set-up, and the memory may change meanwhile. */
const MAX_PRELOADED_AGE_MS = 2 * SECOND;

type MemoryAgent = Pick<HostedAgent, 'key' | 'name'>;

/**
 * Whether the signatures show that a turn is the owner's, whoever else the agent answers. The request's author counts
 * too: if someone else's agent asks within the owner's chain, that person can read the answer.
 */
export function isForOwner({ name }: Pick<MemoryAgent, 'name'>, owner: OwnerKeys, turn: Turn): boolean {
  const ownerOnly = { name, owner, respondTo: 'owner' } as const;
  return (
    owner.trusted.includes(turn.origin.pubkey) &&
    !turn.isShared &&
    !externalSourceOf(turn) &&
    findProblemWithTurn(ownerOnly, { ...turn, consent: null }) === null
  );
}

const markerPath = (home: Home, { key }: Pick<MemoryAgent, 'key'>): string => home.path('remembers', key.pubkey);

/** Whether any session of this agent may have seen its memory. Until then, one session per thread serves everyone. */
export const hasUsedMemory = (home: Home, agent: Pick<MemoryAgent, 'key'>): boolean =>
  existsSync(markerPath(home, agent));

export const memoryCallerOf = (key: Key, { trusted }: OwnerKeys, wilco: Wilco): MemoryCaller => ({
  key,
  ownerKeys: () => trusted,
  now: () => wilco.now(),
  call: (name, input) => wilco.call(name, input),
});

/** Writes the marker before returning any memory, so that a crash cannot leave a session that has seen it unmarked. */
export function openMemory(
  home: Home,
  agent: MemoryAgent,
  owner: OwnerKeys,
  wilco: Wilco,
  core?: Turn['coreMemory'],
): MemoryRoute {
  const preloaded = core && isWithin(MAX_PRELOADED_AGE_MS, core.readAt, wilco.now()) ? core : undefined;
  const route = memoryRoute({ ...memoryCallerOf(agent.key, owner, wilco), preloaded });
  const markUsed = (): void => {
    if (!hasUsedMemory(home, agent)) writePrivate(markerPath(home, agent), '');
  };
  return {
    async recall(query) {
      const entries = await route.recall(query);
      if (entries.length > 0) markUsed();
      return entries;
    },
    memorize(note) {
      markUsed();
      return route.memorize(note);
    },
  };
}
