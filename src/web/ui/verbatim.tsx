import './verbatim.css';
import type { ReactNode } from 'react';

/** Text that must be shown exactly and in full: a command, an error, a log. */
export const Verbatim = ({ children }: { children: string }): ReactNode => <pre className="verbatim">{children}</pre>;
