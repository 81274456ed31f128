import { randomHex } from '../../../protocol/keys.ts';
import { toastWarning } from '../../ui/toast.tsx';
import { useShownDiff } from '../diff/context.ts';
import { sideOf } from '../diff/lines.tsx';
import type { FileDiff, Line } from '../diff/parse.ts';
import { draftStoreOf, editing } from './drafts.ts';
import { linesOnSide, placeComments, quoteOf } from './places.ts';

const MAX_QUOTED_LINES = 100;

/** Returns a function that opens the comment on a line, or extends the file's newest comment to that line. */
export function useStartComment(path: string, diff: FileDiff): (line: Line, isExtending: boolean) => void {
  const { ref, number } = useShownDiff();
  const drafts = draftStoreOf(ref.task);
  return (line, isExtending) => {
    const onFile = drafts.get().comments.filter((comment) => comment.path === path);
    const places = placeComments(onFile, diff, ref);
    const extended = isExtending
      ? (places.find(({ comment }) => comment.id === editing.get()?.id) ?? places.at(-1))
      : undefined;
    const earlier = extended ?? places.find(({ lines }) => lines.at(-1) === line);
    const side = earlier?.comment.side ?? sideOf(line);
    const hunk = linesOnSide(diff, side).find((lines) => lines.includes(line)) ?? [];
    const indexes = [line, ...(earlier?.lines ?? [])].map((it) => hunk.indexOf(it));
    const lines = hunk.slice(Math.min(...indexes), Math.max(...indexes) + 1);
    if (indexes.includes(-1) || lines.length > MAX_QUOTED_LINES)
      return toastWarning(`A comment can cover up to ${MAX_QUOTED_LINES} lines, on one side of one hunk.`);

    const { id = randomHex(8), text = '' } = earlier?.comment ?? {};
    drafts.update({ comments: drafts.get().comments.filter((it) => it.id === id || it.text.trim()) });
    drafts.putComment({
      ...{ id, text, path, side, scope: ref.scope },
      revision: { commit: ref.revision, number },
      line: lines[0]?.[side] ?? 0,
      quote: lines.map(quoteOf),
    });
    editing.set({ id, wantsFocus: true });
  };
}
