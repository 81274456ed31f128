import type { ReactNode } from 'react';
import type { UsageRow } from '../../protocol/usage.ts';
import { explainGap, formatMeasure, type Measure, measures } from '../../protocol/usage-text.ts';

export const MEASURE_NAMES: Record<Measure, string> = { turns: 'Turns', tokens: 'Tokens', costUsd: 'Cost' };

interface TableProps<Row> {
  /** The first column's heading. */
  heading: string;
  rows: Row[];
  labelOf: (row: Row) => ReactNode;
}

export function UsageTable<Row extends UsageRow>({ heading, rows, labelOf }: TableProps<Row>): ReactNode {
  return (
    <table className="table usage-table" aria-label={`Usage by ${heading.toLowerCase()}`}>
      <thead>
        <tr>
          <th scope="col">{heading}</th>
          {measures.map((measure) => (
            <th key={measure} scope="col">
              {MEASURE_NAMES[measure]}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.name}>
            <th scope="row">{labelOf(row)}</th>
            {measures.map((measure) => (
              <td
                key={measure}
                className={row[measure] === null ? 'muted' : undefined}
                title={explainGap(row, measure) ?? undefined}
              >
                {formatMeasure(row, measure)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
