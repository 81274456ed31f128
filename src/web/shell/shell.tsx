import './shell.css';
import { type ReactNode, useEffect } from 'react';
import { useLocation } from 'wouter';
import { FollowUp } from '../account/follow-up.tsx';
import { useOutboxSender } from '../conversation/outbox.ts';
import { RefusedMessageBanner } from '../conversation/refused.tsx';
import { badgeCount, useUnread } from '../conversation/unread.ts';
import { useStatusesFollowRoster } from '../deliveries/message-status.ts';
import { CurrentHuddle } from '../huddles/widgets.tsx';
import { useNeedsYouCount } from '../needs-you/count.ts';
import { useReviewSender } from '../review/comments/send.ts';
import { Dialogs } from '../ui/dialogs.tsx';
import { ErrorBoundary } from '../ui/error-boundary.tsx';
import { isDrawerOpen, pageTitle } from '../ui/page.tsx';
import { useStore } from '../ui/store.ts';
import { useSession } from '../workspace/session.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { Drawer } from './drawer.tsx';
import { Routes } from './routes.tsx';
import { Sidebar } from './sidebar.tsx';
import { useShortcuts } from './use-shortcuts.tsx';

/** The number counts the "Needs you" cards, and the dot means that a message for the user is unread. */
function useTabTitle(needsYou: number, isMentioned: boolean): void {
  const title = useStore(pageTitle);
  useEffect(() => {
    document.title = `${needsYou > 0 ? `(${needsYou}) ` : ''}${isMentioned ? '• ' : ''}${title && `${title} · `}Wilco`;
  }, [needsYou, isMentioned, title]);
}

function Banners(): ReactNode {
  const connection = useStore(useSession().live.connection);
  return (
    <div role="status">
      {connection.state === 'lost' ? (
        <p className="banner" title={connection.error.message}>
          The connection is lost. Reconnecting… You will not miss any messages.
        </p>
      ) : (
        <RefusedMessageBanner />
      )}
    </div>
  );
}

export function Shell(): ReactNode {
  const needsYou = useNeedsYouCount();
  const [location] = useLocation();
  const { channels } = useWorkspace();
  const unread = useUnread();
  const isMentioned = channels.some(
    (channel) =>
      badgeCount(
        channel,
        unread.find((it) => it.channel === channel.id),
      ) > 0,
  );
  useTabTitle(needsYou, isMentioned);
  useShortcuts();
  useOutboxSender();
  useReviewSender();
  useStatusesFollowRoster();
  useEffect(() => void (location && isDrawerOpen.set(false)), [location]);
  return (
    <div className="shell" data-attention={needsYou > 0 || isMentioned || undefined}>
      <Banners />
      <div className="panes">
        <Drawer>
          <Sidebar needsYou={needsYou} />
        </Drawer>
        <main>
          <ErrorBoundary key={location.split('/')[1]}>
            <Routes />
          </ErrorBoundary>
        </main>
      </div>
      <CurrentHuddle />
      <Dialogs />
      <FollowUp />
    </div>
  );
}
