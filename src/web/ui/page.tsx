import { ChevronRight, Menu } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link } from 'wouter';
import { IconButton } from './button.tsx';
import { Store } from './store.ts';

/** At phone width the sidebar is a drawer. */
export const isDrawerOpen = new Store(false);
export const pageTitle = new Store('');

/** The bar at the top of a view. `title` also names the tab. */
export function PageHeader({ title, children }: { title: string; children: ReactNode }): ReactNode {
  useEffect(() => pageTitle.set(title), [title]);
  return (
    <header className="page-header">
      <IconButton icon={Menu} label="Open the sidebar" className="phone-only" onClick={() => isDrawerOpen.set(true)} />
      {children}
    </header>
  );
}

interface PageProps {
  title: string;
  /** The list that it is one of. */
  parent?: { title: string; href: string };
  /** Buttons at the end of the bar. */
  actions?: ReactNode;
  /** As wide as text reads well, and no wider. */
  narrow?: boolean;
  children: ReactNode;
}

/** A whole view: its bar, and a body that scrolls. */
export function Page({ title, parent, actions, narrow, children }: PageProps): ReactNode {
  return (
    <div className="page">
      <PageHeader title={title}>
        {parent && (
          <Link className="crumb" href={parent.href} aria-label={`All ${parent.title.toLowerCase()}`}>
            <span>{parent.title}</span> <ChevronRight />
          </Link>
        )}
        <h1 className="grow truncate">{title}</h1>
        {actions}
      </PageHeader>
      <div className={`page-body ${narrow ? 'narrow' : ''}`}>{children}</div>
    </div>
  );
}
