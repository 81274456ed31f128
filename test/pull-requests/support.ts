// A GitHub Enterprise on loopback: the `emulate` package for its API, and real bare repositories for git.
//
//   const github = await startGitHub();
//   const { ada } = await startWorkspace({ env: github.env });
//   const app = await github.addRepository(ada, 'app');
//   await addBuilder(ada, 'builder', app.dir);
import { join } from 'node:path';
import { beforeAll } from 'vitest';
import type { Machine } from '../support/machine.ts';
import { suiteScope, testScope } from '../support/scope.ts';
import { LONG_LEASE, startWorkspace, type Workspace, type WorkspaceOptions } from '../support/workspace.ts';
import { makeRepository } from '../tasks/support.ts';
import { Front, type Hosted, TOKEN, type User } from './support-front.ts';

export { failures, TOKEN } from './support-front.ts';

export type GitHub = Awaited<ReturnType<typeof startGitHub>>;
export type HostedRepository = Awaited<ReturnType<GitHub['addRepository']>>;

interface CheckOptions {
  /** `running` has no conclusion yet. */
  conclusion: 'running' | 'success' | 'failure' | 'cancelled';
  /** Makes it a job of GitHub Actions. */
  log?: string;
  summary?: string;
  annotations?: Array<{ path: string; start_line: number; message: string }>;
}

/** ada owns the token, grace can write, rita can only read, and sam is a stranger. */
export async function startGitHub(scope = testScope) {
  const front = new Front();
  const { origin, requests } = await front.start(scope);

  /** `acme/NAME`, with its owner's clone in `dir`. `setUp` is a shell line that makes the first commit's files. */
  async function addRepository(machine: Machine, name: string, setUp?: string) {
    const clone = makeRepository(machine, name, setUp);
    const bare = join(machine.folder('github'), `${name}.git`);
    const remote = `${origin}/acme/${name}.git`;
    clone.sh(`git init -qb main --bare '${bare}'; git remote add origin ${remote}
      git config 'url.${bare}.insteadOf' ${remote}; git push -qu origin main`);
    const inBare = (line: string) => clone.sh(line, bare);
    const hosted: Hosted = { inBare, pulls: new Map(), logs: new Map(), mergeable: undefined };
    await front.addRepository(name, hosted);

    const call = (user: User, method: string, path: string, body?: object) =>
      front.call(user, method, `/repos/acme/${name}${path}`, body);
    const read = (number: number) => call('ada', 'GET', `/pulls/${number}`);

    /** Runs `line` in a new clone of grace's, on `branch`, and pushes. Returns the branch's new commit. */
    const asGrace = (branch: string, line: string) =>
      inBare(`dir=$(mktemp -d "$HOME/grace.XXXXXX"); git clone -qb '${branch}' . "$dir"; cd "$dir"
        git config user.name Grace; git config user.email grace@example.com
        { ${line}; } >&2; git push -q; git rev-parse HEAD`);

    return {
      ...clone,
      name,
      bare,
      inBare,
      read,
      /** Open or not, newest first, as GitHub's API shows them. A second one from a branch is not refused. */
      list: () => call('ada', 'GET', '/pulls?state=all'),
      /** Overrides what git says. */
      setMergeable(mergeable: boolean | null | undefined) {
        hosted.mergeable = mergeable;
      },

      /** On the pull request's newest commit. */
      async addCheck(number: number, check: string, { conclusion, log, summary, annotations = [] }: CheckOptions) {
        await call('ada', 'POST', '/check-runs', {
          name: check,
          head_sha: (await read(number)).head.sha,
          external_id: log === undefined ? '' : front.keepLog(hosted, log),
          ...(conclusion === 'running' ? { status: 'in_progress' } : { status: 'completed', conclusion }),
          output: {
            summary,
            annotations: annotations.map((it) => ({ ...it, end_line: it.start_line, annotation_level: 'failure' })),
          },
        });
      },
      comment: (number: number, user: User, body: string) => call(user, 'POST', `/issues/${number}/comments`, { body }),
      commentOnLine: (number: number, user: User, path: string, line: number, body: string) =>
        call(user, 'POST', `/pulls/${number}/comments`, { body, path, line }),
      review: (number: number, user: User, event: 'APPROVE' | 'REQUEST_CHANGES' | 'COMMENT', body = '') =>
        call(user, 'POST', `/pulls/${number}/reviews`, { event, body }),

      /** grace commits what `line` changes, and pushes it. Returns the commit. */
      push: (branch: string, line: string) => asGrace(branch, `${line}; git add -A; git commit -qm 'By Grace'`),

      /** Returns the base branch's new commit. */
      async merge(number: number, method: 'squash' | 'merge' = 'squash', { deleteBranch = false } = {}) {
        const { head, base, title } = await read(number);
        const how = method === 'squash' ? '--squash' : '--no-ff --no-commit';
        const commit = asGrace(base.ref, `git merge -q ${how} ${head.sha}; git commit -qm 'Merge #${number}'`);
        hosted.pulls.set(number, { head: head.sha, mergeCommit: commit });
        await call('grace', 'PUT', `/pulls/${number}/merge`, { merge_method: method, commit_title: title });
        if (deleteBranch) inBare(`git branch -qD '${head.ref}'`);
        return commit;
      },
      close: (number: number) => call('grace', 'PATCH', `/pulls/${number}`, { state: 'closed' }),
      reopen: (number: number) => call('grace', 'PATCH', `/pulls/${number}`, { state: 'open' }),
    };
  }

  return {
    origin,
    /** For the host. */
    env: { WILCO_GITHUB_URL: origin, WILCO_GITHUB_POLL: '200ms', GH_ENTERPRISE_TOKEN: TOKEN },
    /** All that the host has asked. */
    requests,
    addRepository,
    intercept: front.intercept.bind(front),
  };
}

/** One GitHub, and one workspace whose host knows it, for all the tests of a file. */
export function sharedGitHub({ env, ...options }: WorkspaceOptions = {}) {
  const scope = suiteScope();
  const shared = {} as Workspace & { github: GitHub };
  beforeAll(async () => {
    const github = await startGitHub(scope);
    const workspace = await startWorkspace({ ...options, env: { ...LONG_LEASE, ...github.env, ...env } }, scope);
    Object.assign(shared, workspace, { github });
  });
  return shared;
}
