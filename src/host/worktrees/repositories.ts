import type { Executor } from '../core/executor.ts';
import type { Layout } from './layout.ts';
import type { OwnerRepository } from './owner-repository.ts';
import type { Store } from './store.ts';

/** The two repositories between which an agent's work moves, for the length of one operation. */
export interface Repositories {
  layout: Layout;
  owner: OwnerRepository;
  store: Store;
  executor: Executor;
  /** The folders from which the host may run a program. */
  trustedPath: string;
  /** Ends the commands of both. */
  signal: AbortSignal;
}
