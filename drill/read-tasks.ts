// Reads how the tasks ended: their states and revisions through the public client, and their files from git.
import type { Wilco } from '../src/client/index.ts';
import type { History, Task, TaskRecord } from './history.ts';
import { fileOf } from './messages.ts';
import { toTrueTime } from './relay-clock.ts';
import type { GitRepository } from './repository.ts';

async function readTask(client: Wilco, record: TaskRecord, repository: GitRepository): Promise<Task> {
  const { state, commit: landedAs, revisions } = await client.call('tasks.get', { id: record.id });
  return {
    ...record,
    state,
    landedAs,
    revisions: revisions.map(({ commit, at, check }) => ({
      commit,
      at: toTrueTime(at, Date.now()),
      check: check?.status ?? null,
      files: repository.readFiles(commit, record.jobs.map(fileOf)),
    })),
  };
}

/** `repositories` has each builder's. */
export async function readTasks(
  client: Wilco,
  records: TaskRecord[],
  repositories: Map<string, GitRepository>,
): Promise<Pick<History, 'tasks' | 'repositories'>> {
  const tasks: Task[] = [];
  for (const record of records)
    tasks.push(await readTask(client, record, repositories.get(record.agent) as GitRepository));
  return { tasks, repositories: [...repositories].map(([agent, repository]) => ({ agent, ...repository.read() })) };
}
