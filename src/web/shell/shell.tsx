import './shell.css';
import { type ReactNode, useEffect } from 'react';
import { Link } from 'wouter';
import { useNeedsYouCount } from '../needs-you/count.ts';
import { paths } from '../paths.ts';
import { Boundary } from '../ui/boundary.tsx';
import { pageTitle } from '../ui/page.tsx';
import { useStore } from '../ui/store.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { Routes } from './routes.tsx';

export function Shell(): ReactNode {
  const { channels } = useWorkspace();
  const needsYou = useNeedsYouCount();
  const title = useStore(pageTitle);
  useEffect(() => {
    document.title = `${needsYou > 0 ? `(${needsYou}) ` : ''}${title} · Wilco`;
  }, [needsYou, title]);
  return (
    <div className="shell">
      <nav className="sidebar stack" aria-label="Workspace">
        <Link href={paths.needsYou}>Needs you {needsYou > 0 && <span className="count">{needsYou}</span>}</Link>
        <Link href={paths.agents}>Agents</Link>
        {channels.map(({ id, name }) => (
          <Link key={id} href={paths.channel(id)}>
            {name}
          </Link>
        ))}
      </nav>
      <main>
        <Boundary>
          <Routes />
        </Boundary>
      </main>
    </div>
  );
}
