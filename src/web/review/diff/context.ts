import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { createContext, use } from 'react';
import { type PatchRef, readPatch } from '../../../client/tasks.ts';
import { MINUTE } from '../../../protocol/time.ts';
import { useSession } from '../../workspace/session.ts';
import type { ListedFile } from './layout.ts';
import { type FileDiff, parseFileDiff } from './parse.ts';

/** The diff on the screen, and how it is shown. */
export interface ShownDiff {
  ref: PatchRef;
  /** The revision's. */
  number: number;
  mayReadPatch: boolean;
  isSplit: boolean;
  mayComment: boolean;
}

export const DiffContext = createContext<ShownDiff | null>(null);

export const useShownDiff = (): ShownDiff => use(DiffContext) as ShownDiff;

/** Fetches a file's lines with those of its batch. A revision never changes, so they are not fetched again. */
export function useFileDiff(file: ListedFile, isOpen: boolean): UseQueryResult<FileDiff | undefined> {
  const { wilco } = useSession();
  const { ref, mayReadPatch } = useShownDiff();
  const { batch } = file;
  const [first = file] = batch;
  async function load(): Promise<FileDiff[]> {
    const bytes = await readPatch(wilco, ref, batch);
    let end = 0;
    return batch.map(({ patch }) => {
      const start = end;
      end += patch?.length ?? 0;
      return parseFileDiff(bytes.subarray(start, end));
    });
  }
  return useQuery({
    queryKey: ['patch', ref, first.index],
    queryFn: load,
    select: (diffs) => diffs[file.index - first.index],
    enabled: isOpen && mayReadPatch && batch.length > 0,
    staleTime: 'static',
    gcTime: MINUTE,
    structuralSharing: false,
  });
}
