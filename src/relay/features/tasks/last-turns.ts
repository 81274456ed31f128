// Earlier releases named a worktree by the start of its thread's id, and its host kept no other record of the thread.
import { isAgentWork } from '../../../ledger/deadlines.ts';
import type { HostInput, HostOutput } from '../../../protocol/host-operations.ts';
import type { RelayNode } from '../../core/node.ts';

/** The agent's last turn in the task whose id begins with the prefix. An answered one is preferred. */
export async function findLastTurn(
  { store }: RelayNode,
  host: string,
  { agent, prefix }: HostInput<'lastTurn'>,
): Promise<HostOutput<'lastTurn'>> {
  await store.readAsRelay((tx) => tx.authorize(host, { type: 'hostTask', agents: [agent], hosts: [] }));
  const { tasks } = store.queryAsRelay();
  const [task, ...others] = (await tasks.withIdLike(prefix)).filter(({ agents }) => agents.includes(agent));
  if (!task || others.length > 0) return { turn: null };
  const turns = (await tasks.deliveriesInThread(task)).filter(
    (it) => it.to === agent && it.task === task.id && isAgentWork(it) && !it.automatic,
  );
  const last = turns.findLast(({ answer }) => answer !== null) ?? turns.at(-1);
  return { turn: last ? { task: task.id, delivery: last.id } : null };
}
