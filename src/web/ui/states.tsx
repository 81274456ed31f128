// The empty, loading and error states of a view.
import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { messageOf } from '../../protocol/errors.ts';
import { Button } from './button.tsx';
import { TextWithCode, toSentence } from './text.tsx';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  /** A button for the next step. */
  action?: ReactNode;
  children?: ReactNode;
}

export function EmptyState({ icon: Icon, title, action, children }: EmptyProps): ReactNode {
  return (
    <div className="state">
      <Icon />
      <h2>{title}</h2>
      {children && <p className="muted">{children}</p>}
      {action}
    </div>
  );
}

export const Loading = (): ReactNode => (
  <div className="loading" role="status" aria-label="Loading">
    <i />
    <i />
    <i />
  </div>
);

export const ErrorText = ({ error }: { error: unknown }): ReactNode => (
  <TextWithCode text={toSentence(messageOf(error))} />
);

interface FailedProps {
  error: unknown;
  title?: string;
  onRetry?: () => unknown;
}

export function ErrorState({ error, title = 'This could not be loaded', onRetry }: FailedProps): ReactNode {
  return (
    <EmptyState icon={CircleAlert} title={title} action={onRetry && <Button onClick={onRetry}>Try again</Button>}>
      <span role="alert">
        <ErrorText error={error} />
      </span>
    </EmptyState>
  );
}

/** Renders nothing unless there is an error. */
export function InlineError({ error }: { error: unknown }): ReactNode {
  if (!error) return null;
  return (
    <div className="callout" data-tone="bad" role="alert">
      <span>
        <ErrorText error={error} />
      </span>
    </div>
  );
}

interface LoadedProps<Data> {
  query: UseQueryResult<Data>;
  /** Shown in place of an empty list. */
  empty?: ReactNode;
  children: (data: Data) => ReactNode;
}

/** Renders the result of `useOperation`. Data that has loaded stays on the screen if a refresh fails. */
export function Loaded<Data>({ query: { data, error, refetch }, empty, children }: LoadedProps<Data>): ReactNode {
  if (data === undefined) return error ? <ErrorState error={error} onRetry={refetch} /> : <Loading />;
  return empty && Array.isArray(data) && data.length === 0 ? empty : children(data);
}
