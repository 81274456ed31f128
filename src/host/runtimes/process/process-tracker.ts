// Tracks each runtime's descendants. Tools run in their own process groups and an orphan loses its parent, so they must
// be listed while they can still be traced. The list is saved so that the next host can clean up after a killed one.
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { readJson, writeJson } from '../../../home/files.ts';
import type { Home } from '../../../home/home.ts';
import {
  type KnownProcess,
  type ProcessesFile,
  type ProcessOwner,
  processesPath,
  processesSchema,
} from '../../../home/processes.ts';
import { SECOND } from '../../../protocol/time.ts';
import { type Clock, sleep } from '../../core/clock.ts';
import { findProcessFamily, isSameProcess, type ProcessRow, readMarker, readProcessTable } from './process-table.ts';

export interface ProcessFamily {
  /**
   * The process group of a runtime that this host started. Not set for leftovers, whose group id may have been reused.
   */
  readonly group?: number;
  readonly runs?: ProcessOwner;
  readonly markers: string[];
  members: KnownProcess[];
}

const SCAN_INTERVAL_MS = 2 * SECOND;
/** How long processes have to exit after each signal. */
const SIGNAL_GRACE_MS = 2 * SECOND;

export class ProcessTracker {
  readonly #path: string;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #families = new Set<ProcessFamily>();
  /** Cached by pid and start time, so that each process's environment is read once. */
  #markers = new Map<string, Promise<string | undefined>>();
  #recorded: ProcessesFile | undefined;
  #lastScan: Promise<unknown> = Promise.resolve();
  #nextScan: Promise<boolean> | undefined;
  #cancelNextScan: (() => void) | undefined;

  constructor(home: Home, clock: Clock, log: Logger) {
    this.#path = processesPath(home);
    this.#clock = clock;
    this.#log = log;
  }

  /** Stops the processes that a killed host left running. */
  async stopLeftovers(): Promise<void> {
    const { host, members, markers } = readJson(this.#path, processesSchema) ?? { members: [], markers: [] };
    const table = await this.#readTable();
    // In a copy of a home, the list may belong to a host that is still running.
    if (host && table.some((row) => isSameProcess(row, host))) return;
    const family = { markers, members: findProcessFamily(table, members, undefined, markers) };
    if (family.members.length === 0) return;
    this.#log.warn(
      { pids: family.members.map(({ pid }) => pid) },
      'Stopping processes that the last host left running.',
    );
    this.#families.add(family);
    await this.end(family);
  }

  /** Tracks the leader of a process group, starting at the next `refresh`. */
  track(leader: number, marker: string, runs?: ProcessOwner): ProcessFamily {
    const family = { group: leader, markers: [marker], runs, members: [] };
    this.#families.add(family);
    return family;
  }

  /** Updates every family, and returns whether that worked. Concurrent callers share one scan. */
  refresh(): Promise<boolean> {
    this.#nextScan ??= this.#lastScan.then(() => {
      this.#nextScan = undefined;
      return this.#scan();
    });
    this.#lastScan = this.#nextScan;
    return this.#nextScan;
  }

  async end(family: ProcessFamily): Promise<void> {
    const ended = (await this.#stopWith('SIGTERM', family)) || (await this.#stopWith('SIGKILL', family));
    if (!ended) this.#log.error({ pids: family.members.map(({ pid }) => pid) }, 'Some processes may still be running.');
    this.#families.delete(family);
    if (this.#families.size === 0) this.#cancelNextScan?.();
  }

  async #stopWith(signal: NodeJS.Signals, family: ProcessFamily): Promise<boolean> {
    const deadline = this.#clock.now() + SIGNAL_GRACE_MS;
    const signalled = new Set<number>();
    for (let delay = 10; this.#clock.now() < deadline; delay = Math.min(2 * delay, SIGNAL_GRACE_MS / 10)) {
      const isFresh = await this.refresh();
      if (isFresh && family.members.length === 0) return true;
      // A pid from an old list may have been reused. A group id cannot be reused while the group has a member.
      const targets = isFresh ? family.members.map(({ pid }) => pid) : family.group ? [-family.group] : [];
      for (const target of targets) if (!signalled.has(target)) this.#signal(target, signal);
      for (const target of targets) signalled.add(target);
      await sleep(this.#clock, delay);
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

  async #scan(): Promise<boolean> {
    this.#cancelNextScan?.();
    // A family that is added while `ps` runs may be missing from its table.
    const families = [...this.#families];
    try {
      const table = await this.#readTable();
      for (const family of families)
        family.members = findProcessFamily(table, family.members, family.group, family.markers);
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
      if (this.#families.size > 0)
        this.#cancelNextScan = this.#clock.after(SCAN_INTERVAL_MS, () => void this.refresh());
    }
  }

  async #readTable(): Promise<ProcessRow[]> {
    const table = await readProcessTable();
    const keyOf = ({ pid, started }: KnownProcess): string => `${pid} ${started}`;
    this.#markers = new Map(table.map((row) => [keyOf(row), this.#markers.get(keyOf(row)) ?? readMarker(row.pid)]));
    return Promise.all(table.map(async (row) => ({ ...row, marker: await this.#markers.get(keyOf(row)) })));
  }

  #record(record: ProcessesFile): void {
    if (isDeepStrictEqual(record, this.#recorded)) return;
    try {
      writeJson(this.#path, record);
      this.#recorded = record;
    } catch (err) {
      this.#log.error(
        { err },
        'Cannot save the list of runtime processes. They will keep running if the host is killed.',
      );
    }
  }
}
