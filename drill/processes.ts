// Finds a drill's processes from outside their sandboxes, in which they have other pids.
import { readdirSync, readFileSync } from 'node:fs';

/** Empty if the process has exited, or belongs to another user. */
function readProcessFile(pid: number, name: 'comm' | 'cmdline' | 'environ'): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

const listPids = (): number[] => readdirSync('/proc').map(Number).filter(Number.isInteger);

export const findPidByTitle = (title: string): number | undefined =>
  listPids().find((pid) => readProcessFile(pid, 'comm').trimEnd() === title);

/** The processes that have one of these folders in a variable, which they keep even when they lose their parents. */
export const findProcessesWith = (folders: string[]): Array<{ pid: number; command: string }> =>
  listPids()
    .filter((pid) => folders.some((folder) => readProcessFile(pid, 'environ').includes(folder)))
    .map((pid) => ({ pid, command: readProcessFile(pid, 'cmdline').replaceAll('\0', ' ').trim() }));
