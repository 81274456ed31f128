// A repository and agents whose requests are shell commands, for the tests of tasks with real processes.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { NewAgent } from '../../src/home/agents.ts';
import type { TaskState } from '../../src/protocol/tasks.ts';
import { place } from '../agents/scripted.ts';
import type { Machine } from '../support/machine.ts';
import { until } from '../support/until.ts';
import { threadOf } from '../support/workspace.ts';

/** Runs the request, less its mention. For a failed check or a conflict it runs `~/on-check` or `~/on-merge`. */
export const RUN_REQUEST =
  'case $WILCO_PURPOSE in check|merge) . ~/on-$WILCO_PURPOSE ;; *) eval "$(sed "1s/^@[^ ]* //")" ;; esac && echo done';

/** `setUp` is a shell line that makes the first commit's files. */
export function makeRepository(machine: Machine, name: string, setUp = 'seq 20 > main.txt') {
  const dir = join(machine.dir, name);
  mkdirSync(dir, { recursive: true });
  const sh = (line: string, cwd = dir) =>
    execFileSync('sh', ['-ec', line], { cwd, env: machine.env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  sh('git config --global user.name Ada; git config --global user.email ada@example.com; git init -qb main');
  sh(`${setUp}; git add .; git commit -qm Start`);
  return { dir, sh, worktree: (agent: string, task: string) => join(`${dir}.worktrees`, agent, task.slice(0, 12)) };
}

export const addBuilder = (machine: Machine, name: string, cwd: string, more: Partial<NewAgent> = {}) =>
  place(machine, { name, runtime: { type: 'exec', command: RUN_REQUEST }, cwd, worktree: true, parallel: 4, ...more });

export const untilTask = ({ client }: Machine, id: string, ...states: TaskState[]) =>
  until(
    `the task is ${states.join(' or ')}`,
    () => client.call('tasks.get', { id }),
    ({ state }) => states.includes(state),
  );

/** Asks in #general, in a new thread or that of `replyTo`, and waits until nothing is at work on the task. */
export async function ask(machine: Machine, name: string, text: string, replyTo?: string) {
  const { id } = await machine.client.send('general', `@${name} ${text}`, { replyTo });
  const task = await untilTask(machine, id, 'review', 'done', 'failed', 'blocked', 'landed', 'discarded');
  const answer = (await threadOf(machine.client, id)).findLast(({ from }) => from === name)?.text;
  return { ...task, answer };
}
