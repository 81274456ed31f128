// The origin rule: an agent's memory is used only in work for its owner, and no session that knows it serves another.
import { existsSync } from 'node:fs';
import { type MemoryRoute, memoryRoute } from '../../client/memory.ts';
import type { Wilco } from '../../client/wilco.ts';
import { type HostedAgent, ownerOf } from '../../home/agents.ts';
import { writePrivate } from '../../home/files.ts';
import type { Home } from '../../home/home.ts';
import type { Turn } from '../../protocol/host-operations.ts';
import { faultOfTurn } from '../trust/verify.ts';

type Rememberer = Pick<HostedAgent, 'key' | 'name' | 'authTag'>;

/**
 * By the signatures, whomever else the agent answers. The author counts too: if someone else's agent asks in the
 * owner's chain, the answer is theirs to read.
 */
export function isForOwner(agent: Omit<Rememberer, 'key'>, turn: Turn): boolean {
  const strict = { name: agent.name, owner: ownerOf(agent), respondTo: 'owner' } as const;
  return (
    turn.origin.pubkey === strict.owner && !turn.isShared && faultOfTurn(strict, { ...turn, consent: null }) === null
  );
}

const markOf = (home: Home, { key }: Rememberer): string => home.path('remembers', key.pubkey);

/** Whether a session of this agent may know some of its memory. Until then, a thread's one session serves everyone. */
export const hasUsedMemory = (home: Home, agent: Rememberer): boolean => existsSync(markOf(home, agent));

/** The mark is on disk before anything is given out, so that no crash can leave a session that knows it unmarked. */
export function openMemory(home: Home, agent: Rememberer, wilco: Wilco): MemoryRoute {
  const route = memoryRoute({
    key: agent.key,
    owner: ownerOf(agent),
    now: () => wilco.now(),
    call: (name, input) => wilco.call(name, input),
  });
  const mark = (): void => {
    if (!hasUsedMemory(home, agent)) writePrivate(markOf(home, agent), '');
  };
  return {
    async recall(query) {
      const entries = await route.recall(query);
      if (entries.length > 0) mark();
      return entries;
    },
    memorize(note) {
      mark();
      return route.memorize(note);
    },
  };
}
