// Keeps count of each runtime's descendants. Tools run in process groups of their own, and an orphan forgets its
// parent, so they must be listed while they can be. The list is kept on disk for the host that follows a killed one.
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { readJson, writeJson } from '../../../home/files.ts';
import type { Home } from '../../../home/home.ts';
import {
  type KnownProcess,
  type Processes,
  processesPath,
  processesSchema,
  type Runs,
} from '../../../home/processes.ts';
import { SECOND } from '../../../protocol/time.ts';
import { type Clock, sleep } from '../../core/clock.ts';
import { familyIn, isSame, markerOf, type Row, readProcessTable } from './process-table.ts';

export interface Family {
  /** The process group of a runtime that this host started. A leftover's number may be another's by now. */
  readonly group?: number;
  readonly runs?: Runs;
  readonly markers: string[];
  members: KnownProcess[];
}

const INTERVAL = 2 * SECOND;
/** How long each signal is given to work. */
const PATIENCE = 2 * SECOND;

export class ProcessTracker {
  readonly #path: string;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #families = new Set<Family>();
  /** By pid and start time, so that each process is read once. */
  #markers = new Map<string, Promise<string | undefined>>();
  #recorded: Processes | undefined;
  #last: Promise<unknown> = Promise.resolve();
  #next: Promise<boolean> | undefined;
  #callOffNext: (() => void) | undefined;

  constructor(home: Home, clock: Clock, log: Logger) {
    this.#path = processesPath(home);
    this.#clock = clock;
    this.#log = log;
  }

  /** Ends what a killed host left running. */
  async endLeftovers(): Promise<void> {
    const { host, members, markers } = readJson(this.#path, processesSchema) ?? { members: [], markers: [] };
    const table = await this.#readTable();
    // A copy of a home has the list of a host that may be alive and well.
    if (host && table.some((row) => isSame(row, host))) return;
    const family = { markers, members: familyIn(table, members, undefined, markers) };
    if (family.members.length === 0) return;
    this.#log.warn({ pids: family.members.map(({ pid }) => pid) }, 'Ending what the last host left running.');
    this.#families.add(family);
    await this.end(family);
  }

  /** Follows a process that leads a group of its own, from the next `take` on. */
  follow(leader: number, marker: string, runs?: Runs): Family {
    const family = { group: leader, markers: [marker], runs, members: [] };
    this.#families.add(family);
    return family;
  }

  /** Brings every family up to date, and says whether that worked. Callers that come together share one look. */
  take(): Promise<boolean> {
    this.#next ??= this.#last.then(() => {
      this.#next = undefined;
      return this.#look();
    });
    this.#last = this.#next;
    return this.#next;
  }

  async end(family: Family): Promise<void> {
    const ended = (await this.#endBy('SIGTERM', family)) || (await this.#endBy('SIGKILL', family));
    if (!ended) this.#log.error({ pids: family.members.map(({ pid }) => pid) }, 'Some processes may not have ended.');
    this.#families.delete(family);
    if (this.#families.size === 0) this.#callOffNext?.();
  }

  async #endBy(signal: NodeJS.Signals, family: Family): Promise<boolean> {
    const deadline = this.#clock.now() + PATIENCE;
    const signalled = new Set<number>();
    for (let pause = 10; this.#clock.now() < deadline; pause = Math.min(2 * pause, PATIENCE / 10)) {
      const isFresh = await this.take();
      if (isFresh && family.members.length === 0) return true;
      // A pid from an old list may be another's by now. The group cannot be, while it has a member.
      const targets = isFresh ? family.members.map(({ pid }) => pid) : family.group ? [-family.group] : [];
      for (const target of targets) if (!signalled.has(target)) this.#signal(target, signal);
      for (const target of targets) signalled.add(target);
      await sleep(this.#clock, pause);
    }
    return false;
  }

  #signal(pid: number, signal: NodeJS.Signals): void {
    try {
      process.kill(pid, signal);
    } catch (err) {
      if ((err as NodeJS.ErrnoException).code !== 'ESRCH') this.#log.warn({ err, pid }, 'Cannot signal a process.');
    }
  }

  async #look(): Promise<boolean> {
    this.#callOffNext?.();
    // A family that is added while `ps` runs may be missing from its table.
    const families = [...this.#families];
    try {
      const table = await this.#readTable();
      for (const family of families) family.members = familyIn(table, family.members, family.group, family.markers);
      const host = table.find(({ pid }) => pid === process.pid);
      this.#record({
        host,
        markers: families.flatMap(({ markers }) => markers),
        members: families.flatMap(({ members, runs }) => members.map((it) => ({ ...it, ...runs }))),
      });
      return true;
    } catch (err) {
      this.#log.error({ err }, 'Cannot list the processes of the runtimes.');
      return false;
    } finally {
      if (this.#families.size > 0) this.#callOffNext = this.#clock.after(INTERVAL, () => void this.take());
    }
  }

  async #readTable(): Promise<Row[]> {
    const table = await readProcessTable();
    const nameOf = ({ pid, started }: KnownProcess): string => `${pid} ${started}`;
    this.#markers = new Map(table.map((row) => [nameOf(row), this.#markers.get(nameOf(row)) ?? markerOf(row.pid)]));
    return Promise.all(table.map(async (row) => ({ ...row, marker: await this.#markers.get(nameOf(row)) })));
  }

  #record(record: Processes): void {
    if (isDeepStrictEqual(record, this.#recorded)) return;
    try {
      writeJson(this.#path, record);
      this.#recorded = record;
    } catch (err) {
      this.#log.error({ err }, 'Cannot record the processes of the runtimes. They would outlive a killed host.');
    }
  }
}
