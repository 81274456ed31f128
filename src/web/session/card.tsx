import './card.css';
import { type ReactNode, useEffect } from 'react';
import icon from '../icon.svg';

/** The layout of the pages for someone who is not signed in yet. */
export function AuthCard({ title, children }: { title: string; children: ReactNode }): ReactNode {
  useEffect(() => {
    document.title = `${title} · Wilco`;
  }, [title]);
  return (
    <main className="auth-page">
      <div className="stack">
        <img src={icon} alt="Wilco" width={40} height={40} />
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}
