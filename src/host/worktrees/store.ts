// An agent's own git repository, which borrows the objects of the owner's. The agent controls its configuration, so
// everything here runs through the agent's executor, and what it prints is only the agent's word.
import type { Readable, Writable } from 'node:stream';
import { MINUTE } from '../../protocol/time.ts';
import { type Executor, type RunOptions, runCommand } from '../core/executor.ts';
import type { KeptShell } from '../core/kept-shell.ts';
import type { Layout } from './layout.ts';
import type { StoreSettings } from './owner-repository.ts';
import { formatRefs, parseRefs, type RefCopy, type RefList, type Refs } from './refs.ts';
import * as scripts from './scripts.ts';
import * as setUpScripts from './set-up-scripts.ts';
import { parseSnapshot, type Snapshot } from './snapshot.ts';
import { SNAPSHOT, SYNC } from './snapshot-scripts.ts';
import type { Submodules } from './submodules.ts';

/** What stops a worktree from being removed. `ignored` includes `submodules`. */
export type Keeps = 'nothing' | 'submodules' | 'ignored';

/** Who made the changes that a snapshot commits, and what for. */
export type Authorship = Record<'agent' | 'message', string>;

/** For what takes as long as the repository is large. */
const SLOW = { timeoutMs: 10 * MINUTE };

const toLines = (items: string[]): string => items.map((item) => `${item}\n`).join('');

const toFlag = (isSet: boolean): string => (isSet ? 'yes' : '');

const toAssignment = ([name, value]: [string, string]): string => `${name}='${value.replaceAll("'", `'\\''`)}'`;

export class Store {
  readonly #layout: Layout;
  readonly #executor: Executor;
  readonly #signal: AbortSignal;
  readonly #shell: KeptShell | undefined;

  /** Only one operation at a time may be given the `shell`. */
  constructor(layout: Layout, executor: Executor, signal: AbortSignal, shell?: KeptShell) {
    this.#shell = shell;
    this.#layout = layout;
    this.#executor = executor;
    this.#signal = signal;
  }

  /** Creates the store if it is missing. `copied` has the owner's refs as they were last copied. */
  async setUp(settings: StoreSettings): Promise<{ list: RefList; copied: Refs }> {
    const output = await this.#run(scripts.SET_UP, settings);
    const [own = '', copied = ''] = output.split(new RegExp(`^${scripts.SEPARATOR}$`, 'm'));
    return { list: parseRefs(own), copied: parseRefs(copied).refs };
  }

  async copyRefs({ updates, copied }: RefCopy): Promise<void> {
    await this.#run(scripts.COPY_REFS, { updates: toLines(updates), copied: formatRefs(copied) }, SLOW);
  }

  /** Creates the worktree, with no files yet, if it is missing, and says whether it did. Its branch begins at `start`. */
  async add(id: string, start: string): Promise<boolean> {
    return (await this.#run(scripts.ADD, { id, start }, SLOW)) === 'new';
  }

  async fill(id: string): Promise<void> {
    await this.#run(scripts.FILL, { id }, SLOW);
  }

  async snapshot(id: string, authorship: Authorship, hasAnswered: boolean): Promise<Snapshot> {
    return parseSnapshot(await this.#run(SNAPSHOT, { id, ...authorship, hasAnswered: toFlag(hasAnswered) }, SLOW));
  }

  async sync(id: string, authorship: Authorship, commits: string[], isNew: boolean): Promise<Snapshot> {
    const values = { id, ...authorship, commits: commits.join(' '), isNew: toFlag(isNew), hasAnswered: '' };
    return parseSnapshot(await this.#run(SYNC, { ...values, subfolder: this.#layout.subfolder }, SLOW));
  }

  async forgetSnapshot(id: string, start: string): Promise<void> {
    await this.#run(scripts.FORGET_SNAPSHOT, { id, start });
  }

  /** Whether the worktree's folder is there, and was not left half made or half deleted. */
  async exists(id: string): Promise<boolean> {
    return (await this.#run(scripts.EXISTS, { id })) === 'exists';
  }

  /** Writes the objects of `commit` that are not in the history of `known`. */
  async writePack(commit: string, known: string[], output: Writable, signal: AbortSignal): Promise<void> {
    const revisions = toLines([commit, ...known.map((id) => `^${id}`)]);
    await this.#run(scripts.WRITE_PACK, { revisions }, { ...SLOW, output, signal });
  }

  /** The hashes of the files that Git LFS keeps in the store. */
  async listLfsFiles(): Promise<string[]> {
    return (await this.#run(scripts.LIST_LFS_FILES, {})).split('\n').filter((line) => /^[0-9a-f]{64}$/.test(line));
  }

  async writeLfsFile(path: string, output: Writable, signal: AbortSignal): Promise<void> {
    await this.#run(scripts.WRITE_LFS_FILE, { path }, { ...SLOW, output, signal });
  }

  /** Says whether it has removed the worktree. */
  async remove(id: string, keeps: Keeps): Promise<boolean> {
    return (await this.#run(scripts.REMOVE, { id, keeps }, SLOW)).endsWith('removed');
  }

  /** Deletes git's record and the refs of a worktree that has been removed. */
  async forget(id: string): Promise<void> {
    await this.#run(scripts.FORGET, { id }, SLOW);
  }

  /** `old` is git's folder for the worktree in the owner's repository, and `base` a commit that will stay there. */
  async convert(worktree: Record<'id' | 'old' | 'tip' | 'base', string>): Promise<void> {
    await this.#run(scripts.CONVERT, worktree, SLOW);
  }

  /** Returns the set-up command that last succeeded in the worktree, or an empty text. A check's changes are undone at its end. */
  beginSetUp(id: string, purpose: 'set-up' | 'check'): Promise<string> {
    return this.#run(setUpScripts.BEGIN, { id, purpose }, SLOW);
  }

  async endSetUp(id: string, succeeded: string): Promise<void> {
    await this.#run(setUpScripts.END, { id, succeeded }, SLOW);
  }

  async listMissing(id: string, paths: string[]): Promise<string[]> {
    return (await this.#run(setUpScripts.LIST_MISSING, { id, paths: toLines(paths) }, SLOW)).split('\n');
  }

  async unpack(id: string, archive: Readable): Promise<void> {
    const options = { cwd: '/', input: archive, signal: this.#signal, ...SLOW };
    await runCommand(this.#executor, this.#script(setUpScripts.UNPACK, { id }), options);
  }

  async moveUnpacked(id: string, paths: string[]): Promise<void> {
    await this.#run(setUpScripts.MOVE_UNPACKED, { id, paths: toLines(paths) }, SLOW);
  }

  /** Takes those that the owner has. Any other is fetched. */
  async checkOutSubmodules(id: string, { gitDir, paths }: Submodules): Promise<void> {
    await this.#run(setUpScripts.CHECK_OUT_SUBMODULES, { id, ownersGitDir: gitDir, modules: toLines(paths) }, SLOW);
  }

  #script(script: string, values: Record<string, string>): string {
    const { folder, store, branchPrefix } = this.#layout;
    const assignments = Object.entries({ folder, store, branchPrefix, id: '', ...values }).map(toAssignment);
    return `${toLines(assignments)}${scripts.PRELUDE}${script}`;
  }

  /** The script goes in on standard input, since a list of refs can be too long for an argument or a variable. */
  async #run(script: string, values: Record<string, string>, options: RunOptions = {}): Promise<string> {
    const input = `{\n${this.#script(script, values)}} </dev/null\n`;
    const { output, ...limits } = { signal: this.#signal, ...options };
    if (this.#shell && !output) return this.#shell.run(input, limits);
    // Most packs are small, and a command of its own would start another sandbox.
    const bytes = await this.#shell?.tryForBytes(input, limits);
    if (!bytes) return runCommand(this.#executor, 'exec /bin/sh -s', { cwd: '/', input, output, ...limits });
    output?.end(bytes);
    return '';
  }
}
