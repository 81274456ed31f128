import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { retry, sendCommand } from '../../client/control.ts';
import { allowAlways } from '../../client/hosting.ts';
import { digest } from '../../protocol/event.ts';
import type { SteerableDelivery } from '../../protocol/operations/deliveries.ts';
import { addToChannel } from '../../protocol/templates.ts';
import { paths } from '../paths.ts';
import { Button, type ButtonProps } from '../ui/button.tsx';
import { closeDialog } from '../ui/dialogs.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';

interface DeliveryActionsProps {
  delivery: SteerableDelivery;
  small?: boolean;
  /** The message as it is on the screen. That is the text that "Run once" signs. */
  shownText?: string;
}

/** The buttons that unblock, retry or cancel a delivery. */
export function DeliveryActions({ delivery, small, shownText }: DeliveryActionsProps): ReactNode {
  const { wilco, me, members } = useWorkspace();
  const { id, to, from, state, reason, channel, may, circumstances } = delivery;
  const pubkey = members.find(({ name }) => name === to)?.pubkey;
  const isMine = circumstances.owner === me.name;
  const isMyHosted = isMine && circumstances.type === 'hosted';
  const hold = state === 'held' ? reason : null;
  const isDeclined = reason === 'not_allowed' && may.includes('retry');
  const shown = isDeclined && shownText !== undefined ? digest(shownText) : undefined;

  const button = (label: string, onClick: () => unknown, props: ButtonProps = {}): ReactNode => (
    <Button small={small} onClick={onClick} {...props}>
      {label}
    </Button>
  );
  return (
    <>
      {pubkey && isMine && hold === 'stopped' && button('Start', () => sendCommand(wilco, pubkey, 'start'))}
      {isMyHosted && hold && ['crashed', 'login', 'quota'].includes(hold) && button('Try now', () => retry(wilco, id))}
      {pubkey && hold === 'not_member' && button('Add to channel', () => wilco.publish(addToChannel(channel, pubkey)))}
      {isMyHosted && state === 'working' && reason === 'approval' && (
        <Link className={`button ${small ? 'small' : ''}`} href={paths.needsYou} onClick={closeDialog}>
          Review
        </Link>
      )}
      {may.includes('resume') && button('Resume', () => wilco.call('resume', { id }))}
      {may.includes('retry') && button(isDeclined ? 'Run once' : 'Retry', () => retry(wilco, id, { shown }))}
      {isDeclined &&
        circumstances.type !== 'outside' &&
        circumstances.sandboxRefusal?.respondTo !== null &&
        button('Always allow', () => allowAlways(wilco, delivery, shown), {
          title: `${to} will accept work from ${from}`,
        })}
      {/* In a dialog, "Cancel" alone would seem to close it. */}
      {may.includes('cancel') &&
        button(small ? 'Cancel' : 'Cancel this ask', () => wilco.call('cancel', { id }), { variant: 'quiet' })}
    </>
  );
}
