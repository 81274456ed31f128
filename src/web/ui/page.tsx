import { ChevronRight, Menu } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link } from 'wouter';
import { IconButton } from './button.tsx';
import { Store } from './store.ts';

/** At phone width the sidebar is a drawer. */
export const isDrawerOpen = new Store(false);
export const pageTitle = new Store('');

/** The bar at the top of a page. `title` is also used for the browser tab. */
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
  /** The list page that this page belongs to, shown as a breadcrumb. */
  parent?: { title: string; href: string };
  /** Buttons at the end of the bar. */
  actions?: ReactNode;
  /** Limits the body to a width at which text is easy to read. */
  narrow?: boolean;
  children: ReactNode;
}

/** A full page: a header bar and a scrolling body. */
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
