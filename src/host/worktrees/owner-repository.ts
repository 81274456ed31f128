// The only git that the host runs outside an agent's executor. It runs no hook.
import { join } from 'node:path';
import { PassThrough, type Readable } from 'node:stream';
import { execa, type Subprocess } from 'execa';
import { MINUTE } from '../../protocol/time.ts';
import { onAbort } from '../core/clock.ts';
import { killGroup } from '../core/executor.ts';
import { HEADS, parseRefs, REF_FORMAT, type RefList } from './refs.ts';
import { linkedGitDirs, type Repository, readGitFile } from './repository.ts';
import { configForStore, configValue } from './settings.ts';
import { MAX_TRANSFER_BYTES } from './transfer.ts';

/** What a store needs to read the repository's objects, and to treat files as the repository does. */
export type StoreSettings = Record<'objects' | 'objectFormat' | 'refFormat' | 'config' | 'exclude' | 'shallow', string>;

export interface GitOptions {
  input?: string | Readable;
  /** For a command that reads or changes the files of a checkout. */
  checkout?: Repository;
  /** By default `/`, so that git finds none of the checkout's files. */
  cwd?: string;
  variables?: NodeJS.ProcessEnv;
  /** Lets the command go on even if the host stops. */
  mustFinish?: boolean;
  /** Lets the command reach a remote for this long, with the owner's credentials and with no terminal to prompt on. */
  networkMs?: number;
}

export interface GitResult {
  output: string;
  /** Its standard error. */
  messages: string;
  exitCode: number | undefined;
  failure: string | undefined;
}

const COMMON_OPTIONS = { extendEnv: false, reject: false, timeout: 10 * MINUTE } as const;
/** The hooks may be in the checkout, where another agent can edit them. */
const NO_PROGRAMS = [
  '-c',
  'core.hooksPath=/dev/null',
  '-c',
  'core.fsmonitor=false',
  '-c',
  'gc.auto=0',
  '-c',
  'maintenance.auto=false',
];
/** These name the branch of a checkout whose HEAD is detached for a while. */
const BRANCH_IN_USE_FILES = ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START'];

/** Any other variable of git's could lead it to another repository. */
const inheritedVariables = (): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_|EXEC_PATH)/.test(name)));

const networkVariables = (): NodeJS.ProcessEnv => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => /^GIT_(SSH|SSL_|PROXY_|ASKPASS)/.test(name))),
  GIT_ALLOW_PROTOCOL: undefined,
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  // Git's errors are matched in English.
  LC_ALL: 'C',
});

export class OwnerRepository {
  readonly repository: Repository;
  readonly #env: NodeJS.ProcessEnv;
  readonly #signal: AbortSignal | undefined;

  /** `trustedPath` has no folder that an agent can write to. */
  constructor(repository: Repository, trustedPath: string, signal?: AbortSignal) {
    this.repository = repository;
    // With no protocol allowed, a partial clone does not fetch an object that an agent names.
    this.#env = { ...inheritedVariables(), PATH: trustedPath || '/usr/bin:/bin', GIT_ALLOW_PROTOCOL: '' };
    this.#signal = signal;
  }

  head(): Promise<string> {
    return this.git(['rev-parse', '--verify', 'HEAD^{commit}']);
  }

  /** The branch that the owner's checkout is on. */
  async currentBranch(): Promise<string | undefined> {
    return (await this.tryGit(['symbolic-ref', '--quiet', 'HEAD']))?.slice(HEADS.length);
  }

  /** The commit that a ref names. */
  resolve(ref: string): Promise<string | undefined> {
    return this.tryGit(['rev-parse', '--quiet', '--verify', `${ref}^{commit}`]);
  }

  mergeBase(one: string, other: string): Promise<string | undefined> {
    return this.tryGit(['merge-base', one, other]);
  }

  async hasSameFiles(one: string, other: string): Promise<boolean> {
    return (
      one === other ||
      new Set((await this.git(['rev-parse', `${one}^{tree}`, `${other}^{tree}`])).split('\n')).size === 1
    );
  }

  async listChangedPaths(from: string, to: string): Promise<string[]> {
    return (await this.git(['diff-tree', '-r', '--name-only', '-z', from, to])).split('\0').filter(Boolean);
  }

  async listRefs(): Promise<RefList> {
    const folders = ['heads', 'tags', 'remotes', 'wilco'].map((name) => `refs/${name}`);
    const list = parseRefs(await this.git(['for-each-ref', `--format=${REF_FORMAT}`, ...folders]));
    for (const gitDir of [this.repository.commonDir, ...linkedGitDirs(this.repository)])
      for (const file of BRANCH_IN_USE_FILES) {
        const branch = readGitFile(gitDir, file).trim();
        if (branch) list.checkedOut.add(branch.startsWith(HEADS) ? branch : HEADS + branch);
      }
    return list;
  }

  async storeSettings(): Promise<StoreSettings> {
    const { commonDir } = this.repository;
    const list = await this.git(['config', '--list', '--null']);
    return {
      objects: join(commonDir, 'objects'),
      objectFormat: configValue(list, 'extensions.objectformat') ?? 'sha1',
      refFormat: configValue(list, 'extensions.refstorage') ?? 'files',
      config: configForStore(list),
      exclude: readGitFile(commonDir, 'info/exclude'),
      shallow: readGitFile(commonDir, 'shallow'),
    };
  }

  /** Whether `commit` is `tip` or one of its ancestors. */
  async contains(tip: string, commit: string): Promise<boolean> {
    return tip === commit || this.#succeeds(['merge-base', '--is-ancestor', commit, tip]);
  }

  /** Whether the repository has the commit with all of its history and files. */
  hasCommit(commit: string): Promise<boolean> {
    return this.#succeeds([
      'rev-list',
      '--quiet',
      '--objects',
      `${commit}^{commit}`,
      '--not',
      '--branches',
      '--glob=refs/wilco',
    ]);
  }

  /** Checks each object as `git fsck` does. A pack has no refs, so this moves no branch. */
  async addPack(pack: Readable): Promise<void> {
    await this.git(['index-pack', '--stdin', '--strict', `--max-input-size=${MAX_TRANSFER_BYTES}`], { input: pack });
  }

  /** Takes lines for `git update-ref --stdin`, and applies all or none. */
  async updateRefs(lines: string[]): Promise<void> {
    if (lines.length > 0)
      await this.git(['update-ref', '--no-deref', '-m', 'wilco', '--stdin'], { input: `${lines.join('\n')}\n` });
  }

  /** The untracked files and folders that the checkout ignores, or else that a file of patterns matches. */
  async listIgnored(patterns?: string): Promise<string[]> {
    const source = patterns ? `--exclude-from=${patterns}` : '--exclude-standard';
    const list = await this.git(['ls-files', '-z', '--others', '--ignored', '--directory', source], {
      checkout: this.repository,
    });
    return list.split('\0');
  }

  /** Rejects with git's own words if it fails. */
  async git(args: string[], options: GitOptions = {}): Promise<string> {
    const { output, failure } = await this.run(args, options);
    if (failure !== undefined) throw this.#toError(args, failure);
    return output;
  }

  /** Undefined if git fails. */
  async tryGit(args: string[], options: GitOptions = {}): Promise<string | undefined> {
    const { output, failure } = await this.run(args, options);
    return failure === undefined ? output : undefined;
  }

  /** For output that is binary, or may be of any size. Git is stopped if `read` returns before the end. */
  async stream<Result>(
    args: string[],
    read: (output: Readable) => Promise<Result>,
    input = '',
    options: Omit<GitOptions, 'input'> = {},
  ): Promise<Result> {
    const child = execa('git', this.#argumentsFor(args, options.checkout), {
      ...this.#optionsFor(options),
      input,
      buffer: { stdout: false },
    });
    let isComplete = false;
    const output = child.stdout.pipe(new PassThrough()).once('end', () => {
      isComplete = true;
    });
    const result = await read(output).finally(() => isComplete || child.kill());
    if (!isComplete) child.stdout.destroy();
    const { failed, stderr, shortMessage } = await child;
    this.#signal?.throwIfAborted();
    if (failed && isComplete) throw this.#toError(args, stderr || shortMessage || '');
    return result;
  }

  async run(args: string[], options: GitOptions = {}): Promise<GitResult> {
    const { input = '', checkout, networkMs } = options;
    const child = execa('git', this.#argumentsFor(args, checkout), { ...this.#optionsFor(options), input });
    if (networkMs !== undefined) this.#stopHelpersWith(child);
    const run = await child;
    if (!options.mustFinish) this.#signal?.throwIfAborted();
    const fallback = run.timedOut ? 'it took too long' : run.shortMessage;
    return {
      output: run.stdout,
      messages: run.stderr,
      exitCode: run.exitCode,
      failure: run.failed ? run.stderr || fallback : undefined,
    };
  }

  /** Runs a program that knows the owner's credentials. Undefined if it is missing or fails. */
  async runWithCredentials(program: 'gh' | 'git', args: string[], input = ''): Promise<string | undefined> {
    const all = program === 'git' ? this.#argumentsFor(args) : args;
    const child = execa(program, all, { ...this.#optionsFor({ networkMs: MINUTE / 2 }), input });
    this.#stopHelpersWith(child);
    const { failed, stdout } = await child;
    return failed ? undefined : stdout;
  }

  /** When git is stopped, its `ssh` or credential helper would live on, and keep its output from ever ending. */
  #stopHelpersWith(child: Pick<Subprocess, 'pid' | 'once'>): void {
    const { pid } = child;
    if (pid === undefined) return;
    const forget = this.#signal && onAbort(this.#signal, () => killGroup(pid));
    child.once('exit', (_code, signal) => {
      forget?.();
      if (signal) killGroup(pid);
    });
  }

  async #succeeds(args: string[]): Promise<boolean> {
    return (await this.tryGit(args)) !== undefined;
  }

  #argumentsFor(args: string[], checkout?: Repository): string[] {
    const place = checkout ? ['-C', checkout.root, '--work-tree=.'] : [];
    return [`--git-dir=${(checkout ?? this.repository).gitDir}`, ...place, ...NO_PROGRAMS, ...args];
  }

  #optionsFor({
    cwd = '/',
    variables,
    mustFinish,
    networkMs,
  }: GitOptions): typeof COMMON_OPTIONS & { cwd: string; env: NodeJS.ProcessEnv } {
    const ending = mustFinish ? { detached: true, cleanup: false } : { cancelSignal: this.#signal };
    const network = networkMs === undefined ? {} : { timeout: networkMs, detached: true };
    const env = { ...this.#env, ...(networkMs !== undefined && networkVariables()), ...variables };
    return { ...COMMON_OPTIONS, ...ending, ...network, cwd, env };
  }

  #toError(args: string[], failure: string): Error {
    const command = args.find((arg) => /^[a-z][a-z-]*$/.test(arg));
    return new Error(`git ${command} failed in ${this.repository.root}: ${failure}`);
  }
}
