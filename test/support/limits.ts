// Reaches a limit without the load that it would take: by lowering it, or by writing to the relay's database.
import { onTestFinished, vi } from 'vitest';
import { limits } from '../../src/protocol/limits.ts';
import { Store } from '../../src/store/store.ts';
import type { TestRelay } from './relay.ts';

export function lower(limit: keyof typeof limits, value: number) {
  const before = limits[limit];
  Object.assign(limits, { [limit]: value });
  onTestFinished(() => void Object.assign(limits, { [limit]: before }));
}

export async function openStore({ database, pubkey: workspace }: TestRelay) {
  const store = await Store.open({
    database,
    workspace,
    sign: async (ids) => ids,
    onCommit: vi.fn(),
    onError: vi.fn(),
  });
  onTestFinished(() => store.close());
  return store;
}
