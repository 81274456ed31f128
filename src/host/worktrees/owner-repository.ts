// The only git that the host runs outside an agent's executor. It checks nothing out, and starts no other program.
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { execa } from 'execa';
import { MINUTE } from '../../protocol/time.ts';
import { HEADS, parseRefs, REF_FORMAT, type RefList } from './refs.ts';
import { linkedGitDirs, type Repository, readGitFile } from './repository.ts';
import { configForStore, configValue } from './settings.ts';
import { MAX_TRANSFER_BYTES } from './transfer.ts';

/** What a store needs to read the repository's objects, and to treat files as the repository does. */
export type StoreSettings = Record<'objects' | 'objectFormat' | 'refFormat' | 'config' | 'exclude' | 'shallow', string>;

const TIMEOUT_MS = 10 * MINUTE;
/** The hooks may be in the checkout, where another agent can edit them. */
const NO_PROGRAMS = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false'];
/** These name the branch of a checkout whose HEAD is detached for a while. */
const BRANCH_IN_USE_FILES = ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START'];

/** Any other variable of git's could lead it to another repository. */
const inheritedVariables = (): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_|EXEC_PATH)/.test(name)));

export class OwnerRepository {
  readonly #repository: Repository;
  readonly #env: NodeJS.ProcessEnv;
  readonly #signal: AbortSignal | undefined;

  /** `trustedPath` has no folder that an agent can write to. */
  constructor(repository: Repository, trustedPath: string, signal?: AbortSignal) {
    this.#repository = repository;
    // With no protocol allowed, a partial clone does not fetch an object that an agent names.
    this.#env = { ...inheritedVariables(), PATH: trustedPath || '/usr/bin:/bin', GIT_ALLOW_PROTOCOL: '' };
    this.#signal = signal;
  }

  head(): Promise<string> {
    return this.#git(['rev-parse', '--verify', 'HEAD^{commit}']);
  }

  isOnBranch(): Promise<boolean> {
    return this.#succeeds(['symbolic-ref', '--quiet', 'HEAD']);
  }

  async listRefs(): Promise<RefList> {
    const folders = ['heads', 'tags', 'remotes', 'wilco'].map((name) => `refs/${name}`);
    const list = parseRefs(await this.#git(['for-each-ref', `--format=${REF_FORMAT}`, ...folders]));
    for (const gitDir of [this.#repository.commonDir, ...linkedGitDirs(this.#repository)])
      for (const file of BRANCH_IN_USE_FILES) {
        const branch = readGitFile(gitDir, file).trim();
        if (branch) list.checkedOut.add(branch.startsWith(HEADS) ? branch : HEADS + branch);
      }
    return list;
  }

  async storeSettings(): Promise<StoreSettings> {
    const { commonDir } = this.#repository;
    const list = await this.#git(['config', '--list', '--null']);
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
    return this.#succeeds(['rev-list', '--quiet', '--objects', `${commit}^{commit}`, '--not', '--branches']);
  }

  /** Checks each object as `git fsck` does. A pack has no refs, so this moves no branch. */
  async addPack(pack: Readable): Promise<void> {
    await this.#git(['index-pack', '--stdin', '--strict', `--max-input-size=${MAX_TRANSFER_BYTES}`], pack);
  }

  /** Takes lines for `git update-ref --stdin`, and applies all or none. */
  async updateRefs(lines: string[]): Promise<void> {
    if (lines.length > 0)
      await this.#git(['update-ref', '--no-deref', '-m', 'wilco', '--stdin'], `${lines.join('\n')}\n`);
  }

  /** The untracked files and folders that the checkout ignores, or else that a file of patterns matches. */
  async listIgnored(patterns?: string): Promise<string[]> {
    const inCheckout = ['-C', this.#repository.root, '--work-tree=.'];
    const source = patterns ? `--exclude-from=${patterns}` : '--exclude-standard';
    const list = await this.#git([...inCheckout, 'ls-files', '-z', '--others', '--ignored', '--directory', source]);
    return list.split('\0');
  }

  async #succeeds(args: string[]): Promise<boolean> {
    return (await this.#run(args)).failure === undefined;
  }

  async #git(args: string[], input?: string | Readable): Promise<string> {
    const { output, failure } = await this.#run(args, input);
    if (failure !== undefined)
      throw new Error(`git ${args.find((arg) => /^[a-z]/.test(arg))} failed in ${this.#repository.root}: ${failure}`);
    return output;
  }

  async #run(args: string[], input: string | Readable = ''): Promise<{ output: string; failure?: string }> {
    const options = { cwd: '/', env: this.#env, extendEnv: false, cancelSignal: this.#signal, timeout: TIMEOUT_MS };
    const all = [`--git-dir=${this.#repository.gitDir}`, ...NO_PROGRAMS, ...args];
    const run = await execa('git', all, { ...options, input, reject: false });
    this.#signal?.throwIfAborted();
    return { output: run.stdout, failure: run.failed ? run.stderr || run.shortMessage : undefined };
  }
}
