import { type ReactNode, useEffect, useRef } from 'react';
import { useSearchParams } from 'wouter';

interface Props {
  title: string;
  about?: ReactNode;
  /** A control beside the title. */
  action?: ReactNode;
  children?: ReactNode;
}

export function Section({ title, about, action, children }: Props): ReactNode {
  const element = useRef<HTMLElement>(null);
  const isLinked = useSearchParams()[0].get('section') === title;
  useEffect(() => void (isLinked && element.current?.scrollIntoView({ block: 'center' })), [isLinked]);
  return (
    <section ref={element} className="setting" aria-label={title}>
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
