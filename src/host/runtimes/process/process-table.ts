import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { type KnownProcess, psEnvironment } from '../../../home/processes.ts';
import { messageOf, WilcoError } from '../../../protocol/errors.ts';
import { SECOND } from '../../../protocol/time.ts';

export interface Row extends KnownProcess {
  parent: number;
  group: number;
  marker?: string;
}

/** A variable that is different in each runtime. A daemon leaves its parent and its group, but keeps this. */
export const MARKER = 'WILCO_RUN';

/** Undefined where there is no /proc, and for a process that has ended or is another user's. */
export const markerOf = (pid: number): Promise<string | undefined> =>
  readFile(`/proc/${pid}/environ`, 'latin1').then(
    (variables) => new RegExp(`(?:^|\0)${MARKER}=(\\w+)`).exec(variables)?.[1],
    () => undefined,
  );

/** Every living process. */
export async function readProcessTable(): Promise<Row[]> {
  const env = psEnvironment();
  const columns = ['pid', 'ppid', 'pgid', 'stat', 'lstart'].flatMap((column) => ['-o', `${column}=`]);
  const options = { env, timeout: 10 * SECOND, maxBuffer: Number.POSITIVE_INFINITY };
  const { stdout } = await promisify(execFile)('ps', ['-A', ...columns], options).catch((cause) => {
    const fix = 'On Debian, `apt-get install procps` installs it.';
    throw new WilcoError('error', `The host needs \`ps\` to list processes: ${messageOf(cause)}. ${fix}`, { cause });
  });
  return stdout.split('\n').flatMap((line) => {
    const [pid, parent, group, state, ...started] = line.trim().split(/\s+/);
    if (state === undefined || state.startsWith('Z')) return [];
    return { pid: Number(pid), parent: Number(parent), group: Number(group), started: started.join(' ') };
  });
}

export const isSame = (a: KnownProcess, b: KnownProcess): boolean => a.pid === b.pid && a.started === b.started;

/** Those of `known` that still live, all in `group` or with a marker, and whatever shares a line or a group with them. */
export function familyIn(table: Row[], known: KnownProcess[], group?: number, markers: string[] = []): KnownProcess[] {
  const isMarked = ({ marker }: Row): boolean => marker !== undefined && markers.includes(marker);
  const family = new Set(
    table.filter((row) => row.group === group || isMarked(row) || known.some((member) => isSame(member, row))),
  );
  for (const member of family) {
    for (const row of table) if (row.parent === member.pid || row.group === member.group) family.add(row);
  }
  return [...family].map(({ pid, started }) => ({ pid, started }));
}
