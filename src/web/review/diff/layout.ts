// Divides a diff into what is fetched together and what is mounted together. Both follow from the list of files alone,
// so that the items of the scrolling list keep their indexes as patches arrive.
import type { ChangedFile } from '../../../protocol/diffs.ts';
import { MAX_LINES } from './parse.ts';

export interface ListedFile extends ChangedFile {
  /** Its place in the diff. Two names that are not UTF-8 can have the same `path`. */
  index: number;
  /** The neighbours whose patches are fetched with its own. Empty if it has no lines to fetch. */
  batch: ListedFile[];
  startsCollapsed: boolean;
}

/** One of a file's equal parts. The first also has the file's header. */
export interface Part {
  file: ListedFile;
  index: number;
  count: number;
}

const BATCH = { files: 40, bytes: 128 * 1024 };
const CHANGED_LINES_PER_PART = 24;
/** A longer file, such as a lock file, would bury the others. */
const MAX_OPEN_LINES = 2000;

export const changedLines = ({ added, removed }: ChangedFile): number => added + removed;

export function listFiles(files: ChangedFile[]): ListedFile[] {
  let [batch, bytes, room]: [ListedFile[], number, number] = [[], 0, MAX_LINES];
  return files.map((file, index) => {
    const lines = changedLines(file);
    const startsCollapsed = lines > Math.min(MAX_OPEN_LINES, room);
    if (!startsCollapsed) room -= lines;
    const listed: ListedFile = { ...file, index, batch: [], startsCollapsed };
    const length = lines > 0 ? file.patch?.length : undefined;
    if (length === undefined || batch.length >= BATCH.files || bytes + length > BATCH.bytes) [batch, bytes] = [[], 0];
    if (length === undefined) return listed;
    listed.batch = batch;
    batch.push(listed);
    bytes += length;
    return listed;
  });
}

export function partsOf(file: ListedFile, isOpen: boolean): Part[] {
  const lines = isOpen && file.batch.length > 0 ? Math.min(changedLines(file), MAX_LINES) : 1;
  const count = Math.ceil(lines / CHANGED_LINES_PER_PART);
  return Array.from({ length: count }, (_, index) => ({ file, index, count }));
}

export const sliceFor = <Row>(rows: Row[], { index, count }: Part): Row[] =>
  rows.slice(Math.ceil((rows.length * index) / count), Math.ceil((rows.length * (index + 1)) / count));

/** The files whose old or new path has every word of the filter. */
export function filterFiles(files: ListedFile[], filter: string): ListedFile[] {
  const words = filter.toLowerCase().split(/\s+/);
  return files.filter(({ path, oldPath }) =>
    words.every((it) => `${path}\n${oldPath ?? ''}`.toLowerCase().includes(it)),
  );
}
