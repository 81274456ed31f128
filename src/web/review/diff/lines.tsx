// The rows of a diff. Line numbers and signs are drawn by the style sheet, so that copying takes only the code.
import { Fragment, memo, type ReactNode, useState } from 'react';
import { formatCount } from '../format.ts';
import { cut, escapeHidden, nameOfHidden } from './characters.ts';
import type { Hunk, Line, Side } from './parse.ts';
import type { Pair } from './rows.ts';
import { findChangedWords, LONG_LINE, type Segment, segmentsOf } from './segments.ts';
import { tokensOf } from './syntax.ts';

/** Laying out more of a line at once would hold up the tab. */
const MORE_CHARACTERS = 20_000;

/** A comment on an unchanged line belongs to the new side. */
export const sideOf = ({ type }: Line): Side => (type === 'removed' ? 'old' : 'new');

function renderSegment({ start, text, className, isChanged, isHidden }: Segment): ReactNode {
  if (!className && !isChanged && !isHidden) return text;
  const Tag = isChanged ? 'mark' : 'span';
  return (
    <Tag key={start} className={isHidden ? 'hidden-character' : className}>
      {isHidden ? nameOfHidden(text) : text}
    </Tag>
  );
}

const Piece = memo(function Piece({ text }: { text: string }): ReactNode {
  return <div>{segmentsOf(text, [], []).map(renderSegment)}</div>;
});

/** Each piece is a block of its own, so that showing one more does not lay out the others again. */
function LongText({ text }: { text: string }): ReactNode {
  const [pieces, setPieces] = useState(() => [{ start: 0, text: cut(text, LONG_LINE) }]);
  const shown = pieces.reduce((sum, piece) => sum + piece.text.length, 0);
  const showMore = (): void => setPieces([...pieces, { start: shown, text: cut(text.slice(shown), MORE_CHARACTERS) }]);
  return (
    <>
      {pieces.map((piece) => (
        <Piece key={piece.start} text={piece.text} />
      ))}
      {shown < text.length && (
        <button type="button" className="link line-note" onClick={showMore}>
          Show more of this line ({formatCount(text.length - shown, 'character')} left)
        </button>
      )}
    </>
  );
}

const Code = memo(function Code({ line, language }: { line: Line; language: string | undefined }): ReactNode {
  const { text, lacksNewline } = line;
  return (
    <div className="line-code">
      {text.length > LONG_LINE ? (
        <LongText text={text} />
      ) : (
        segmentsOf(text, tokensOf(line, language), findChangedWords(line)).map(renderSegment)
      )}
      {lacksNewline && <span className="line-note">No newline at the end of the file</span>}
    </div>
  );
});

export interface LineOptions {
  language: string | undefined;
  isCommented: (line: Line) => boolean;
  /** Left out if the user cannot comment. */
  onComment?: (line: Line, isExtending: boolean) => void;
}

const LINE_NAMES = { context: 'line', added: 'added line', removed: 'removed line' };

export function LineRow({ line, sides, options }: { line: Line; sides: Side[]; options: LineOptions }): ReactNode {
  const { language, isCommented, onComment } = options;
  const numbers = sides.map((side) => <span key={side} data-side={side} data-number={line[side] ?? ''} />);
  const name = `${LINE_NAMES[line.type]} ${line[sideOf(line)]}`;
  return (
    <div className="line" data-type={line.type} data-commented={isCommented(line) || undefined}>
      <button
        type="button"
        className="line-numbers"
        tabIndex={-1}
        // The split view shows an unchanged line twice, and the keys stop at one of them.
        data-stop={sides.includes(sideOf(line)) || undefined}
        aria-label={onComment ? `Comment on ${name}` : name}
        aria-disabled={!onComment || undefined}
        onClick={({ shiftKey }) => onComment?.(line, shiftKey)}
      >
        {numbers}
      </button>
      <Code line={line} language={language} />
    </div>
  );
}

export const PairRow = ({ pair, options }: { pair: Pair; options: LineOptions }): ReactNode => (
  <div className="line-pair">
    {(['old', 'new'] as const).map((side) => (
      <Fragment key={side}>
        {pair[side] ? <LineRow line={pair[side]} sides={[side]} options={options} /> : <div className="no-line" />}
      </Fragment>
    ))}
  </div>
);

export const HunkRow = ({ hunk }: { hunk: Hunk }): ReactNode => (
  <div className="hunk truncate">{escapeHidden(hunk.heading)}</div>
);
