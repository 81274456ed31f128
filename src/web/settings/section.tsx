import type { ReactNode } from 'react';

interface Props {
  title: string;
  about?: ReactNode;
  /** A control beside the title. */
  action?: ReactNode;
  children?: ReactNode;
}

export function Section({ title, about, action, children }: Props): ReactNode {
  return (
    <section className="setting" aria-label={title}>
      <header>
        <div>
          <h2>{title}</h2>
          {about && <p className="muted small-text">{about}</p>}
        </div>
        {action}
      </header>
      {children}
    </section>
  );
}
