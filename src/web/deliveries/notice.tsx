import type { ReactNode } from 'react';
import type { MessageView } from '../../protocol/shapes.ts';
import { Fold } from '../ui/fold.tsx';
import { useStanding } from './standings.ts';

/** The body of a notice in a thread. `children` is its text, rendered. It folds away once it no longer holds. */
export function Notice({ message, children }: { message: MessageView; children: ReactNode }): ReactNode {
  if (useStanding(message.id)?.notice?.holds !== false) return children;
  const [lead] = message.text.split(/[:,.]\s/);
  return <Fold summary={`No longer so: ${lead}`}>{children}</Fold>;
}
