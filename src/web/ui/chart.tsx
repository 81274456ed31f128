// The parts that charts share.
import type { ReactNode } from 'react';

export const percent = (share: number): string => `${(100 * share).toFixed(2)}%`;

/** A line across a `.plot`, with its label in the margin. */
export const GridLine = ({ y, label }: { y: string; label: ReactNode }): ReactNode => (
  <g className="grid-line">
    <line x2="100%" y1={y} y2={y} />
    <text x={-8} y={y}>
      {label}
    </text>
  </g>
);
