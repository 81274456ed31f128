import './no-eval.ts';
import './ui/tokens.css';
import './ui/base.css';
import './ui/ui.css';
import './ui/theme.ts';
import { createRoot } from 'react-dom/client';
import { App } from './session/app.tsx';
import { ErrorBoundary } from './ui/error-boundary.tsx';
import { Toasts } from './ui/toast.tsx';

createRoot(document.getElementById('app') as HTMLElement).render(
  <ErrorBoundary>
    <App />
    <Toasts />
  </ErrorBoundary>,
);
