import './fold.css';
import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';

/** One quiet line, which opens to show the rest. */
export const Fold = ({ summary, children }: { summary: string; children: ReactNode }): ReactNode => (
  <details className="fold">
    <summary>
      <ChevronRight />
      <span className="truncate">{summary}</span>
    </summary>
    {children}
  </details>
);
