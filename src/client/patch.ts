import type { ChangedFile } from '../protocol/diffs.ts';
import { type PatchRef, readPatch } from './tasks.ts';
import type { Wilco } from './wilco.ts';

/** The patch of any of a diff's files, in pieces. Neighbours are read together. */
export async function readPatchOfFiles(wilco: Wilco, ref: PatchRef, files: ChangedFile[]): Promise<Uint8Array[]> {
  const runs: ChangedFile[][] = [];
  let end: number | undefined;
  for (const file of files) {
    if (!file.patch) continue;
    if (file.patch.offset === end) runs.at(-1)?.push(file);
    else runs.push([file]);
    end = file.patch.offset + file.patch.length;
  }
  const pieces: Uint8Array[] = [];
  for (const run of runs) pieces.push(await readPatch(wilco, ref, run));
  return pieces;
}
