import './deliveries.css';
import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { MessageView } from '../../protocol/shapes.ts';
import { useStanding } from './standings.ts';

/** The body of a notice in a thread. `children` is its text, rendered. It folds away once it no longer holds. */
export function Notice({ message, children }: { message: MessageView; children: ReactNode }): ReactNode {
  if (useStanding(message.id)?.notice?.holds !== false) return children;
  const [lead] = message.text.split(/[:,.]\s/);
  return (
    <details className="fold">
      <summary>
        <ChevronRight />
        <span className="truncate">No longer so: {lead}</span>
      </summary>
      {children}
    </details>
  );
}
