// The diff of a turn that worked in the owner's checkout cannot be made again, so it stays on disk until the relay has it.
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { z } from 'zod';
import { listFolder, syncFolder } from '../../home/files.ts';
import { commitSchema } from '../../protocol/commits.ts';
import { diffStatSchema } from '../../protocol/diffs.ts';
import { hex64, jsonOf } from '../../protocol/event.ts';
import { shortId } from '../../protocol/explain.ts';
import { MINUTE } from '../../protocol/time.ts';
import { type Clock, sleep } from '../core/clock.ts';
import type { ItemRunner } from '../core/item-runner.ts';
import { OneAtATimeByKey } from '../core/one-at-a-time.ts';
import type { Diff } from './diff.ts';
import { uploadDiff } from './send-revisions.ts';
import { isRetryable, type TaskRelay } from './task-relay.ts';

/** A file's first line. The list of changed files and the patch follow. */
const headerSchema = z.object({
  agent: hex64,
  delivery: hex64,
  commit: commitSchema,
  base: commitSchema,
  stat: diffStatSchema,
  listBytes: z.int().nonnegative(),
});

export type InPlaceRevision = Omit<z.infer<typeof headerSchema>, 'stat' | 'listBytes'> & { task: string; diff: Diff };

export interface InPlaceOutboxDeps {
  folder: string;
  relay: TaskRelay;
  /** Aborts once the host has shut down. */
  closed: AbortSignal;
  log: Logger;
}

/** The task, the time, and the revision. */
const FILE_NAME = /^([0-9a-f]{64})-\d+-[0-9a-f]+$/;

export class InPlaceOutbox {
  readonly #deps: InPlaceOutboxDeps;
  readonly #locks = new OneAtATimeByKey();

  constructor(deps: InPlaceOutboxDeps) {
    this.#deps = deps;
  }

  async save({ task, diff: { list, patch, ...stat }, ...revision }: InPlaceRevision): Promise<void> {
    const { folder } = this.#deps;
    const path = join(folder, `${task}-${this.#nextTime(task)}-${revision.commit}`);
    const header = `${JSON.stringify({ ...revision, stat, listBytes: list.length })}\n`;
    await mkdir(folder, { recursive: true, mode: 0o700 });
    try {
      await writeFile(`${path}.tmp`, [header, list, patch], { mode: 0o600, flush: true });
      await rename(`${path}.tmp`, path);
    } finally {
      await rm(`${path}.tmp`, { force: true });
    }
    syncFolder(folder);
  }

  /** Sends a task's revisions, oldest first. Rejects only if that is worth trying again. */
  async send(task: string): Promise<void> {
    const namesOf = (): string[] => this.#list().filter((name) => name.startsWith(task));
    if (namesOf().length === 0) return;
    await this.#locks.run(task, this.#deps.closed, async () => {
      for (const name of namesOf()) await this.#sendFile(join(this.#deps.folder, name));
    });
  }

  /** Sends the revisions that no answer follows, as after a cancel while the relay was away. */
  async watch(items: ItemRunner, clock: Clock, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await items.run('look for', { name: 'unsent diffs', run: () => this.#sendAll(items) });
      await sleep(clock, MINUTE, signal);
    }
  }

  #sendAll(items: ItemRunner): Promise<void> {
    const tasks = new Set(this.#list().flatMap((name) => FILE_NAME.exec(name)?.[1] ?? []));
    const sends = [...tasks].map((task) => ({ name: shortId(task), run: () => this.send(task) }));
    return items.runEach('send the diffs of the task', sends, MINUTE);
  }

  /** Later than all of the task's unsent revisions, even if the clock has been set back. */
  #nextTime(task: string): number {
    const times = this.#list().flatMap((name) => (name.startsWith(task) ? Number(name.split('-')[1]) + 1 : []));
    return Math.max(Date.now(), ...times);
  }

  #list(): string[] {
    return listFolder(this.#deps.folder)
      .filter((name) => FILE_NAME.test(name))
      .sort();
  }

  async #sendFile(path: string): Promise<void> {
    const { relay, log } = this.#deps;
    try {
      const bytes = await readFile(path);
      const start = bytes.indexOf('\n') + 1;
      const { agent, stat, listBytes, ...revision } = jsonOf(headerSchema).parse(bytes.toString('utf8', 0, start));
      const [list, patch] = [bytes.subarray(start, start + listBytes), bytes.subarray(start + listBytes)];
      const diff = await uploadDiff(relay, agent, { ...stat, list, patch });
      const noBranch = { branch: null, after: null, pack: null, hasCheck: false };
      await relay.call('revision', { ...revision, ...noBranch, diffs: { task: diff, turn: diff } });
    } catch (err) {
      if (isRetryable(err)) throw err;
      log.error({ err }, "Cannot publish a turn's diff. Its changes are in the agent's directory.");
    }
    await rm(path, { force: true, recursive: true });
  }
}
