// A person's repository, which the drill makes and reads with git alone.
import { execFileSync } from 'node:child_process';
import type { Machine } from '../test/support/machine.ts';
import type { Files, Repository } from './history.ts';

const BASE_BRANCH = 'main';

const linesOf = (text: string): string[] => text.split('\n').filter(Boolean);

export class GitRepository {
  readonly dir: string;
  readonly #env: Machine['env'];

  constructor(machine: Machine, person: string) {
    this.dir = machine.folder('repository');
    this.#env = machine.env;
    this.#git('init', '--quiet', '--initial-branch', BASE_BRANCH);
    this.#git('config', 'user.name', person);
    this.#git('config', 'user.email', `${person}@example.com`);
    this.#git('commit', '--quiet', '--allow-empty', '--message', 'Start');
  }

  /** All of a commit's files, or those of `paths`. A deleted branch's commits stay until git collects its garbage. */
  readFiles(commit: string, paths: string[] = []): Files {
    if (this.#git('rev-list', '--ignore-missing', '--max-count=1', commit) === '') return {};
    const found = linesOf(this.#git('ls-tree', '-r', '--name-only', commit, '--', ...paths));
    return Object.fromEntries(found.map((path) => [path, this.#git('show', `${commit}:${path}`)]));
  }

  read(): Omit<Repository, 'agent'> {
    const format = '--format=%x00%H %(trailers:key=Wilco-Task,valueonly,separator=%x2C)';
    const entries = this.#git('log', '--name-only', format, BASE_BRANCH).split('\0').slice(1);
    const commits = entries.map(linesOf).map(([heading = '', ...paths]) => {
      const [hash = '', task = ''] = heading.split(' ');
      return { hash, task, paths };
    });
    return { commits, files: this.readFiles(BASE_BRANCH), uncommitted: linesOf(this.#git('status', '--porcelain')) };
  }

  #git(...args: string[]): string {
    return execFileSync('git', args, { cwd: this.dir, env: this.#env, encoding: 'utf8' });
  }
}
