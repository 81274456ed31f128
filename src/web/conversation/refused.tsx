// Messages that the relay refused, when their conversation is not on the screen.
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { paths } from '../paths.ts';
import { useStore } from '../ui/store.ts';
import { type OutboxItem, outbox } from './outbox.ts';
import { PendingRow } from './pending-row.tsx';

const useRefused = (): OutboxItem[] => useStore(outbox).filter(({ failure }) => failure?.isPassing === false);

const pathOf = ({ channel, thread }: OutboxItem): string =>
  thread ? paths.thread(channel, thread) : paths.channel(channel);

/** The refusal may arrive after the user has moved to another page. */
export function RefusedMessageBanner(): ReactNode {
  const [location] = useLocation();
  const refused = useRefused().find((it) => !location.startsWith(pathOf(it)));
  return (
    refused && (
      <p className="banner">
        One of your messages was not sent. <Link href={pathOf(refused)}>See why</Link>
      </p>
    )
  );
}

/** Shown in a channel that the user can no longer read, so that they can still copy what they wrote. */
export function RefusedMessages({ channel }: { channel: string }): ReactNode {
  return useRefused()
    .filter((it) => it.channel === channel)
    .map((it) => <PendingRow key={it.key} pending={it} isGrouped={false} />);
}
