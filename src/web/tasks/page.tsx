import './tasks.css';
import type { ReactNode } from 'react';
import { useSearch } from 'wouter';
import { useShortcuts } from '../review/use-shortcuts.ts';
import { Page } from '../ui/page.tsx';
import { Filters, useListAddress } from './filters.tsx';
import { FinishedTasks } from './finished.tsx';
import { Overview } from './overview.tsx';

export default function TasksPage(): ReactNode {
  const address = useListAddress();
  const { isFinishedList, pathWith } = address;
  const List = isFinishedList ? FinishedTasks : Overview;
  useShortcuts({ f: () => document.querySelector<HTMLElement>('.task-filters select')?.focus() });
  return (
    <Page
      title={isFinishedList ? 'Finished tasks' : 'Tasks'}
      parent={isFinishedList ? { title: 'Tasks', href: pathWith({ view: undefined }) } : undefined}
    >
      <Filters address={address} />
      <List key={useSearch()} address={address} />
    </Page>
  );
}
