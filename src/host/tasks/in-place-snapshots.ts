// Snapshots of the owner's checkout during one turn. The agent can change them, so what they show is only its word.
import { PassThrough, Readable } from 'node:stream';
import { commitSchema } from '../../protocol/commits.ts';
import { type Executor, runCommand } from '../core/executor.ts';
import type { KeptShell } from '../core/kept-shell.ts';
import type { Repository } from '../worktrees/repository.ts';
import { type Diff, type GitStream, readDiff } from './diff.ts';
import * as scripts from './in-place-scripts.ts';

export interface Checkout extends Repository {
  /** The agent's directory, relative to the root. Only that is recorded. */
  subfolder: string;
}

export interface SnapshotsDeps {
  executor: Executor;
  /** Lends a shell that is already open, and so faster than the executor. */
  withShell<Result>(signal: AbortSignal, work: (shell: KeptShell) => Promise<Result>): Promise<Result>;
}

const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

export class InPlaceSnapshots {
  readonly #deps: SnapshotsDeps;
  readonly #values: Record<string, string>;

  /** `state` is a folder for this turn alone, where the agent can write. */
  constructor(deps: SnapshotsDeps, checkout: Checkout, state: string) {
    this.#deps = deps;
    this.#values = { ...checkout, subfolder: checkout.subfolder || '.', state };
  }

  /** After a crash, the turn's next attempt resumes from the tree that the first began at. */
  async begin(signal: AbortSignal): Promise<{ tree: string; isResumed: boolean }> {
    const [tree, word] = (await this.#run(scripts.BEGIN, signal)).split(' ');
    return { tree: commitSchema.parse(tree), isResumed: word === 'resumed' };
  }

  async take(signal: AbortSignal): Promise<string> {
    return commitSchema.parse(await this.#run(scripts.SNAPSHOT, signal));
  }

  /** Says that the changes up to this tree are saved elsewhere. */
  async moveBase(tree: string, signal: AbortSignal): Promise<void> {
    await this.#run(`tree=${quote(tree)}${scripts.MOVE_BASE}`, signal);
  }

  async end(signal: AbortSignal): Promise<void> {
    await this.#run(scripts.END, signal);
  }

  /** Binary contents are left out, since some are placeholders, and the files themselves are in the checkout. */
  diff(from: string, to: string, signal: AbortSignal): Promise<Diff> {
    const git: GitStream = async (args, read) => {
      const input = this.#script(`git ${args.map(quote).join(' ')}`);
      const bytes = await this.#deps.withShell(signal, (shell) => shell.tryForBytes(input, { signal }));
      if (bytes) return read(Readable.from(bytes));
      const [output, done] = [new PassThrough(), new AbortController()];
      const options = { cwd: '/', input, output, signal: AbortSignal.any([signal, done.signal]) };
      const running = runCommand(this.#deps.executor, 'exec /bin/sh -s', options).finally(() => output.end());
      const reading = read(output).finally(() => output.readableEnded || done.abort());
      const [ran] = await Promise.allSettled([running, reading]);
      if (ran.status === 'rejected' && !done.signal.aborted) throw ran.reason;
      return reading;
    };
    return readDiff(git, from, to, { hasBinaryContents: false });
  }

  #run(script: string, signal: AbortSignal): Promise<string> {
    return this.#deps.withShell(signal, (shell) => shell.run(this.#script(script), { signal }));
  }

  #script(script: string): string {
    const assignments = Object.entries(this.#values).map(([name, value]) => `${name}=${quote(value)}\n`);
    return `{\n${assignments.join('')}${scripts.PRELUDE}${script}\n} </dev/null\n`;
  }
}
