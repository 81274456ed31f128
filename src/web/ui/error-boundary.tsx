import { Component, type ReactNode, Suspense } from 'react';
import { ErrorState, Loading } from './states.tsx';

interface Props {
  /** Shown while a lazy component loads. */
  fallback?: ReactNode;
  /** Shown after an error, instead of the default message. */
  errorFallback?: ReactNode;
  children: ReactNode;
}

/** Keeps an error, or a script that could not be fetched, from blanking the rest of the app. */
export class ErrorBoundary extends Component<Props, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown): { error: unknown } {
    return { error };
  }

  override render(): ReactNode {
    const { fallback = <Loading />, errorFallback, children } = this.props;
    const { error } = this.state;
    if (error)
      return (
        errorFallback ?? <ErrorState error={error} title="Something went wrong" onRetry={() => location.reload()} />
      );
    return <Suspense fallback={fallback}>{children}</Suspense>;
  }
}
