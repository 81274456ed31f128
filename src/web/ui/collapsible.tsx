import './collapsible.css';
import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';

/** A one-line summary that expands to show the rest. */
export const Collapsible = ({ summary, children }: { summary: string; children: ReactNode }): ReactNode => (
  <details className="collapsible">
    <summary>
      <ChevronRight />
      <span className="truncate">{summary}</span>
    </summary>
    {children}
  </details>
);
