// One item of the scrolling list: a part of a file's rows, with their comments.
import { Fragment, memo, type ReactNode, useMemo } from 'react';
import { Button } from '../../ui/button.tsx';
import { InlineError } from '../../ui/states.tsx';
import { CommentBox } from '../comments/comment-box.tsx';
import { useCommentsOn } from '../comments/drafts.ts';
import { placeComments } from '../comments/places.ts';
import { useStartComment } from '../comments/use-start-comment.ts';
import { formatCount } from '../format.ts';
import { useFileDiff, useShownDiff } from './context.ts';
import { FileHeader } from './file-header.tsx';
import { changedLines, type ListedFile, type Part, sliceFor } from './layout.ts';
import { HunkRow, type LineOptions, LineRow, PairRow } from './lines.tsx';
import { notesFor } from './notes.ts';
import { type FileDiff, type Line, MAX_LINES } from './parse.ts';
import { type Row, rowsOf } from './rows.ts';
import { languageOf } from './syntax.ts';

/** A hunk's heading, and the unchanged lines around a change. */
const USUAL_EXTRA_ROWS = 7;

const linesOf = (row: Row): Line[] =>
  row.type === 'hunk' ? [] : row.type === 'pair' ? [...new Set([row.old, row.new])].flatMap((it) => it ?? []) : [row];

function Rows({ part, diff }: { part: Part; diff: FileDiff }): ReactNode {
  const { file } = part;
  const { ref, isSplit, mayComment } = useShownDiff();
  const comments = useCommentsOn(ref.task, file.path);
  const places = useMemo(() => placeComments(comments, diff, ref), [comments, diff, ref]);
  const startComment = useStartComment(file.path, diff);
  const options: LineOptions = {
    language: languageOf(file.path),
    isCommented: (line) => places.some(({ lines }) => lines.includes(line)),
    onComment: mayComment ? startComment : undefined,
  };
  // An added or a deleted file has only one side.
  const rows = rowsOf(diff, isSplit && file.oldMode !== null && file.mode !== null);
  const commentsAfter = (line: Line | undefined): ReactNode =>
    places
      .filter(({ lines }) => lines.at(-1) === line)
      .map(({ comment }) => <CommentBox key={comment.id} task={ref.task} comment={comment} showsQuote={!line} />);
  return (
    <>
      {part.index === 0 && commentsAfter(undefined)}
      {sliceFor(rows, part).map((row, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the rows of a part never move
        <Fragment key={index}>
          {row.type === 'hunk' ? (
            <HunkRow hunk={row} />
          ) : row.type === 'pair' ? (
            <PairRow pair={row} options={options} />
          ) : (
            <LineRow line={row} sides={['old', 'new']} options={options} />
          )}
          {linesOf(row).flatMap(commentsAfter)}
        </Fragment>
      ))}
    </>
  );
}

function Notes({ file, diff }: { file: ListedFile; diff: FileDiff | undefined }): ReactNode {
  return notesFor(file, diff).map(({ text, isWarning }) => (
    <p key={text} className="file-note" data-tone={isWarning ? 'warn' : 'quiet'}>
      {text}
    </p>
  ));
}

interface Props {
  part: Part;
  isOpen: boolean;
  onToggle: (file: ListedFile) => void;
}

export const FilePart = memo(function FilePart({ part, isOpen, onToggle }: Props): ReactNode {
  const { file, index, count } = part;
  const hasLines = useShownDiff().mayReadPatch && file.batch.length > 0;
  const { data: diff, error, refetch } = useFileDiff(file, isOpen);
  const expectedRows = (Math.min(changedLines(file), MAX_LINES) + USUAL_EXTRA_ROWS) / count;

  function renderBody(): ReactNode {
    if (!isOpen) {
      return (
        file.startsCollapsed && (
          <div className="file-action">
            <Button small onClick={() => onToggle(file)}>
              Show {formatCount(changedLines(file), 'changed line')}
            </Button>
          </div>
        )
      );
    }
    if (diff) return <Rows part={part} diff={diff} />;
    return (
      <div className="file-action" style={{ minHeight: `calc(${expectedRows} * var(--line))` }} aria-busy={!error}>
        <InlineError error={error} />
        {error && <Button onClick={() => refetch()}>Try again</Button>}
      </div>
    );
  }

  return (
    <div
      className="file-part"
      data-file={file.index}
      data-first={index === 0 || undefined}
      data-last={index === count - 1 || undefined}
    >
      {index === 0 && <FileHeader file={file} isOpen={isOpen} onToggle={hasLines ? () => onToggle(file) : undefined} />}
      {index === 0 && <Notes file={file} diff={hasLines ? diff : undefined} />}
      {hasLines && renderBody()}
    </div>
  );
});
