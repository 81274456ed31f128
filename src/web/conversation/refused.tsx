// Refused messages whose own place is not on the screen.
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { paths } from '../paths.ts';
import { useStore } from '../ui/store.ts';
import { outbox, type Pending } from './outbox.ts';
import { PendingRow } from './pending-row.tsx';

const useRefused = (): Pending[] => useStore(outbox).filter(({ failure }) => failure?.isPassing === false);

const pathOf = ({ channel, thread }: Pending): string =>
  thread ? paths.thread(channel, thread) : paths.channel(channel);

/** The refusal may come when its writer has gone on to something else. */
export function RefusedElsewhere(): ReactNode {
  const [location] = useLocation();
  const refused = useRefused().find((it) => !location.startsWith(pathOf(it)));
  return (
    refused && (
      <p className="banner">
        A message of yours was not sent. <Link href={pathOf(refused)}>See why</Link>
      </p>
    )
  );
}

/** For a channel that its writer has lost, so that they can still copy their words. */
export function RefusedIn({ channel }: { channel: string }): ReactNode {
  return useRefused()
    .filter((it) => it.channel === channel)
    .map((it) => <PendingRow key={it.key} pending={it} follows={false} />);
}
