// The host's calls to the relay about tasks.
import { WilcoError } from '../../protocol/errors.ts';
import type { HostInput, HostOutput } from '../../protocol/host-operations.ts';
import type { hostTaskOperations, TaskStatus } from '../../protocol/host-task-operations.ts';
import type { Key } from '../../protocol/keys.ts';
import type { RelayLink } from '../link/relay-link.ts';

export interface TaskRelay {
  call<Name extends keyof typeof hostTaskOperations>(name: Name, input: HostInput<Name>): Promise<HostOutput<Name>>;
  /** Returns the file's hash. */
  upload(agent: string, parts: Uint8Array[]): Promise<string>;
}

export const createTaskRelay = (link: Pick<RelayLink, 'call' | 'as'>, keyOf: (agent: string) => Key): TaskRelay => ({
  call: (name, input) => link.call(name, () => input),
  upload: async (agent, parts) => (await link.as(keyOf(agent)).upload(new File(parts, 'revision'))).sha256,
});

/** `delivery` names the turn for which it is needed. */
export async function fetchStatus(relay: TaskRelay, task: string, delivery?: string): Promise<TaskStatus> {
  const [status] = await relay.call('tasks', { ids: [task], delivery });
  if (status) return status;
  throw new WilcoError('not_found', 'The relay has no such task for this host. Run `wilco tasks` to list the tasks.');
}

export const isRetryable = (error: unknown): boolean => error instanceof WilcoError && error.retryable;
