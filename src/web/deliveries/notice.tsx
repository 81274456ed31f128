import type { ReactNode } from 'react';
import type { MessageView } from '../../protocol/shapes.ts';

/** The body of a notice in a thread. `children` is its text, rendered. */
export function Notice({ children }: { message: MessageView; children: ReactNode }): ReactNode {
  return children;
}
