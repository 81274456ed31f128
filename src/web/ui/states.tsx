// The empty, loading and error states of a view.
import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { messageOf } from '../../protocol/errors.ts';
import { Button } from './button.tsx';
import { sentence, Words } from './words.tsx';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  /** A button for the next step. */
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps): ReactNode {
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

export const ErrorWords = ({ error }: { error: unknown }): ReactNode => <Words text={sentence(messageOf(error))} />;

interface FailedProps {
  error: unknown;
  title?: string;
  onRetry?: () => unknown;
}

export function Failed({ error, title = 'This could not be loaded', onRetry }: FailedProps): ReactNode {
  return (
    <Empty icon={CircleAlert} title={title} action={onRetry && <Button onClick={onRetry}>Try again</Button>}>
      <span role="alert">
        <ErrorWords error={error} />
      </span>
    </Empty>
  );
}

/** Renders nothing unless there is an error. */
export function InlineError({ error }: { error: unknown }): ReactNode {
  if (!error) return null;
  return (
    <div className="callout" data-tone="bad" role="alert">
      <span>
        <ErrorWords error={error} />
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
  if (data === undefined) return error ? <Failed error={error} onRetry={refetch} /> : <Loading />;
  return empty && Array.isArray(data) && data.length === 0 ? empty : children(data);
}
