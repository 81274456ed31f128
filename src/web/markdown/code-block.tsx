import './markdown.css';
import { lazy, type ReactNode } from 'react';
import { CopyButton } from '../ui/copy.tsx';
import { ErrorBoundary } from '../ui/error-boundary.tsx';

/** Highlighting longer code would make scrolling stutter. */
const MAX_HIGHLIGHT_CHARS = 20_000;

const Highlighted = lazy(() => import('./highlighted.tsx'));

export function CodeBlock({ code, language }: { code: string; language?: string }): ReactNode {
  return (
    <div className="code-block" dir="ltr">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: long lines must be scrollable by keyboard */}
      <pre tabIndex={0}>
        <ErrorBoundary fallback={code} errorFallback={code}>
          {language && code.length < MAX_HIGHLIGHT_CHARS ? <Highlighted code={code} language={language} /> : code}
        </ErrorBoundary>
      </pre>
      <CopyButton text={code} label="Copy the code" />
    </div>
  );
}
