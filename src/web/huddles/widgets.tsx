// The parts of huddles that the rest of the app shows. The code for the call is loaded only when the user joins one.
import { Headphones } from 'lucide-react';
import { lazy, type ReactNode } from 'react';
import type { ChannelView } from '../../protocol/shapes.ts';
import { formatChannelTitle } from '../channels/labels.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { ErrorBoundary } from '../ui/error-boundary.tsx';
import { useStore } from '../ui/store.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { joinHuddle, useHuddleStore } from './joined-huddle.ts';

const CallBar = lazy(() => import('./bar.tsx'));

/** For a channel's header. */
export function HuddleButton({ channel }: { channel: ChannelView }): ReactNode {
  const { me } = useWorkspace();
  const store = useHuddleStore();
  const current = useStore(store);
  const [huddle] =
    useOperation('huddles.list', { channel: channel.id }, { refreshOn: [['huddles', channel.id]] }).data ?? [];
  const isInHuddle = current?.channel === channel.id && current.error === undefined;
  const join = (): void => joinHuddle(store, channel.id, formatChannelTitle(channel, me));

  if (isInHuddle)
    return <IconButton icon={Headphones} label="Leave the huddle" variant="plain" onClick={() => store.set(null)} />;
  if (channel.archived) return null;
  if (!huddle) return <IconButton icon={Headphones} label="Start a huddle" onClick={join} />;
  const label = `Join the huddle with ${huddle.members.join(', ') || huddle.starter}`;
  return (
    <Button small variant="primary" icon={Headphones} aria-label={label} title={label} onClick={join}>
      Join the huddle
    </Button>
  );
}

/** For a channel's line in the sidebar. */
export function HuddleIndicator({ channel }: { channel: ChannelView }): ReactNode {
  const huddles = useOperation('huddles.list', {}, { refreshOn: ['huddles'] }).data;
  if (!huddles?.some((huddle) => huddle.channel === channel.id)) return null;
  return <Headphones role="img" aria-label="huddle in progress" aria-hidden={false} color="var(--good)" />;
}

/** Rendered outside the routes, so that the call continues when the user navigates. */
export function CurrentHuddle(): ReactNode {
  const joined = useStore(useHuddleStore());
  if (!joined) return null;
  return (
    <ErrorBoundary key={joined.id} fallback={null}>
      <CallBar joined={joined} />
    </ErrorBoundary>
  );
}
