import type { Logger } from 'pino';
import type { OwnerRepository } from '../worktrees/owner-repository.ts';
import type { BranchFile } from './branch-file.ts';
import type { TaskRelay } from './task-relay.ts';

/** One task in one repository, for as long as its lock is held. */
export interface TaskContext {
  task: string;
  owner: OwnerRepository;
  file: BranchFile;
  relay: TaskRelay;
  log: Logger;
}
