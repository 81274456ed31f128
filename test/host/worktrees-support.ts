// An agent's worktrees with real git, and no host or relay, for the tests of what moves between the two repositories.

import { execFileSync } from 'node:child_process';
import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import type { HostedAgent } from '../../src/home/agents.ts';
import { AwakeClock } from '../../src/host/core/clock.ts';
import type { Executor } from '../../src/host/core/executor.ts';
import { ItemRunner } from '../../src/host/core/item-runner.ts';
import { AgentTasks } from '../../src/host/tasks/agent-tasks.ts';
import { KnownRepositories } from '../../src/host/tasks/repositories.ts';
import type { TaskRelay } from '../../src/host/tasks/task-relay.ts';
import { Tasks } from '../../src/host/tasks/tasks.ts';
import { layoutOf } from '../../src/host/worktrees/layout.ts';
import { OwnerRepository } from '../../src/host/worktrees/owner-repository.ts';
import { Worktrees } from '../../src/host/worktrees/worktrees.ts';
import { Key } from '../../src/protocol/keys.ts';
import { scratchDir } from '../support/scope.ts';
import { onlyKey } from './fixtures.ts';

/** Accepts every revision, and remembers none. */
const forgetfulRelay = (): TaskRelay => ({
  call: async (name, input) =>
    (name === 'tasks' && 'ids' in input
      ? input.ids.map((id) => ({ id, revisions: 0, isBusy: false, branches: [] }))
      : {}) as never,
  upload: async () => '',
});

export const NEVER = new AbortController().signal;

/** `setUp` is a shell line that makes the folder `app`, in which `commit NAME` commits a file. */
export function openRepository(setUp = 'git init -qb main app; cd app; commit start', cwd = 'app') {
  const home = join(realpathSync(scratchDir()), "ada's code");
  mkdirSync(home);
  const env = { PATH: process.env.PATH, HOME: home, GIT_EDITOR: 'true' };
  const commit = 'commit() { file=$1; shift $(($# - 1)); echo "$1" > $file; git add $file; git commit -qm "$1"; }';
  const shell = (dir: string) => (line: string) =>
    execFileSync('sh', ['-ec', `${commit}\n${line}`], { cwd: dir, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  shell(home)(`git config --global user.name Global; git config --global user.email g@example.com; ${setUp}`);

  const executor: Executor = {
    cwd: home,
    userHome: home,
    launcher: '',
    open: async () => undefined,
    close: async () => undefined,
    prepare: async (command, { cwd, variables }) => ({
      file: '/bin/sh',
      args: ['-c', command],
      cwd,
      env: { ...env, ...variables },
    }),
  };
  const clock = new AwakeClock();
  onTestFinished(() => clock.close());
  const agent = {
    name: 'bot',
    cwd: join(home, cwd),
    path: [] as string[],
    check: null,
    key: Key.generate(),
  } as HostedAgent;
  const findLayout = () => layoutOf(agent);
  const [log, relay] = [pino({ level: 'silent' }), forgetfulRelay()];
  const tasks: Tasks = new Tasks({
    ...{ ownerKeys: () => onlyKey({ pubkey: '' }), relay, closed: NEVER, clock, log },
    items: new ItemRunner({ clock, log }),
    repositories: new KnownRepositories({ read: () => [], write: () => undefined }),
    findAgentPlaces: () => [{ ...agent, pubkey: agent.key.pubkey, commonDir: findLayout().repository.commonDir }],
    openRepository: () => new OwnerRepository(findLayout().repository, env.PATH ?? ''),
    countTurns: () => 0,
    removeWorktree: (_, task) => agentTasks.removeEnded(task, NEVER),
    removeLeftWorktree: async () => undefined,
  });
  function start(trustedPath = env.PATH ?? '') {
    const worktrees = new Worktrees({ findLayout, executor, clock, log, trustedPath: () => trustedPath });
    onTestFinished(() => worktrees.close());
    return new AgentTasks({ agent, tasks, worktrees, clock, log });
  }
  const agentTasks = start();
  const folder = join(home, `${cwd}.worktrees`, 'bot');

  function thread(digit: string) {
    const [task, id] = [digit.repeat(64), digit.repeat(12)];
    const [path, branch] = [join(folder, id), `wilco/work-${digit.repeat(8)}`];
    const asked = { task, delivery: task, automatic: null, request: { text: 'Work' } };
    const prepare = (signal = NEVER, by = agentTasks) => by.prepare(asked, signal);
    /** Returns what the answer ends with. */
    const save = async () => (await agentTasks.save(asked, true, NEVER)).lines.join('\n');
    async function turn(line = ':') {
      await prepare();
      shell(path)(line);
      return save();
    }
    return { task, id, path, branch, prepare, save, turn, agent: shell(path) };
  }

  /** As when the agent is put to sleep. */
  async function cleanUp() {
    await agentTasks.removeUnused(NEVER);
    await tasks.sweep();
  }
  const { worktrees } = agentTasks;
  return { home, folder, executor, relay, worktrees, start, thread, cleanUp, owner: shell(join(home, cwd)) };
}
