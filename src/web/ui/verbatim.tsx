import './verbatim.css';
import type { ReactNode } from 'react';

/** Text that must be read exactly as it is, and all of it: a command, an error, a log. */
export const Verbatim = ({ children }: { children: string }): ReactNode => <pre className="verbatim">{children}</pre>;
