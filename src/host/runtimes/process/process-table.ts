import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { type KnownProcess, psEnvironment } from '../../../home/processes.ts';
import { messageOf, WilcoError } from '../../../protocol/errors.ts';
import { SECOND } from '../../../protocol/time.ts';

export interface ProcessRow extends KnownProcess {
  parent: number;
  group: number;
  marker?: string;
}

/**
 * A variable with a unique value for each runtime. A daemon leaves its parent and its process group, but keeps this.
 */
export const MARKER_VARIABLE = 'WILCO_RUN';

/** Undefined if there is no /proc, or if the process has exited or belongs to another user. */
export const readMarker = (pid: number): Promise<string | undefined> =>
  readFile(`/proc/${pid}/environ`, 'latin1').then(
    (variables) => new RegExp(`(?:^|\0)${MARKER_VARIABLE}=(\\w+)`).exec(variables)?.[1],
    () => undefined,
  );

/** Lists every process except zombies. */
export async function readProcessTable(): Promise<ProcessRow[]> {
  const env = psEnvironment();
  const columns = ['pid', 'ppid', 'pgid', 'stat', 'lstart'].flatMap((column) => ['-o', `${column}=`]);
  const options = { env, timeout: 10 * SECOND, maxBuffer: Number.POSITIVE_INFINITY };
  const { stdout } = await promisify(execFile)('ps', ['-A', ...columns], options).catch((cause) => {
    const fix = 'On Debian, run `apt-get install procps` to install it.';
    throw new WilcoError('error', `The host needs \`ps\` to list processes: ${messageOf(cause)}. ${fix}`, { cause });
  });
  return stdout.split('\n').flatMap((line) => {
    const [pid, parent, group, state, ...started] = line.trim().split(/\s+/);
    if (state === undefined || state.startsWith('Z')) return [];
    return { pid: Number(pid), parent: Number(parent), group: Number(group), started: started.join(' ') };
  });
}

export const isSameProcess = (a: KnownProcess, b: KnownProcess): boolean => a.pid === b.pid && a.started === b.started;

/**
 * Finds a runtime's processes: those in `known` that are still alive, those in `group` or with one of the `markers`,
 * and then all their descendants and everything in their process groups.
 */
export function findProcessFamily(
  table: ProcessRow[],
  known: KnownProcess[],
  group?: number,
  markers: string[] = [],
): KnownProcess[] {
  const isMarked = ({ marker }: ProcessRow): boolean => marker !== undefined && markers.includes(marker);
  const family = new Set(
    table.filter((row) => row.group === group || isMarked(row) || known.some((member) => isSameProcess(member, row))),
  );
  for (const member of family) {
    for (const row of table) if (row.parent === member.pid || row.group === member.group) family.add(row);
  }
  return [...family].map(({ pid, started }) => ({ pid, started }));
}
