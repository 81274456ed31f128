// Who a draft would reach, and what would block its delivery. The relay works this out from the real ledger.
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { sendCommand } from '../../client/control.ts';
import { destinationOf } from '../../protocol/destination.ts';
import type { Output } from '../../protocol/operations/index.ts';
import { type Recipient, recipientWarning, soloChatWarning } from '../../protocol/recipient-warnings.ts';
import { addToChannel } from '../../protocol/templates.ts';
import { MINUTE } from '../../protocol/time.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Status, statusTone, type Tone } from '../ui/status.tsx';
import { TextWithCode } from '../ui/text.tsx';
import { useClock } from '../workspace/use-clock.ts';
import { useWorkspace } from '../workspace/workspace.tsx';

export type DraftPreview = Output<'draft'>;

function Warning({ text, tone = 'warn', children }: { text: string; tone?: Tone; children?: ReactNode }): ReactNode {
  return (
    <div className="callout" data-tone={tone}>
      <span>
        <TextWithCode text={text} />
      </span>
      {children}
    </div>
  );
}

function RecipientWarning({
  recipient,
  channel,
}: {
  recipient: Recipient;
  channel: DraftPreview['channel'];
}): ReactNode {
  const { wilco, me, members, agents } = useWorkspace();
  const clock = useClock(MINUTE);
  const { pubkey } = recipient;
  const agent = agents.find((it) => it.pubkey === pubkey);
  const owner = members.find(({ name }) => name === agent?.owner);
  const warning = recipientWarning(recipient, { writer: me.name, clock, respondTo: agent?.respondTo });
  const movesToSolo =
    owner && recipient.state !== 'declined' && destinationOf(channel, pubkey, owner.pubkey) === 'solo';
  const fixes = {
    start: ['Start', () => sendCommand(wilco, pubkey, 'start')],
    restart: ['Restart', () => sendCommand(wilco, pubkey, 'restart')],
    add: ['Add', () => wilco.publish(addToChannel(channel.id, pubkey))],
  } as const;
  const [fixLabel, fix] = warning?.fix ? fixes[warning.fix] : [];
  return (
    <>
      {warning && (
        <Warning text={warning.text}>
          {fixLabel && (
            <Button key={fixLabel} small onClick={fix}>
              {fixLabel}
            </Button>
          )}
        </Warning>
      )}
      {movesToSolo && <Warning tone="quiet" text={soloChatWarning(recipient)} />}
    </>
  );
}

export function DraftWarnings({ preview: { recipients, warnings, channel } }: { preview: DraftPreview }): ReactNode {
  return (
    <>
      {recipients.map((recipient) => (
        <RecipientWarning key={recipient.pubkey} recipient={recipient} channel={channel} />
      ))}
      {warnings.map((text) => (
        <Warning key={text} text={text} />
      ))}
    </>
  );
}

/** `onExclude` is called to drop an agent that would be asked even though it is not mentioned. */
export function DraftRecipients({ preview, onExclude }: { preview: DraftPreview; onExclude: () => void }): ReactNode {
  const { members } = useWorkspace();
  const { recipients, channel } = preview;
  if (recipients.length === 0) return null;
  return (
    <>
      <span className="muted">{recipients.some(({ type }) => type === 'agent') ? 'Asks' : 'To'}</span>
      {recipients.map(({ name, pubkey, mentioned }) => {
        const status = members.find((it) => it.pubkey === pubkey)?.status;
        return (
          <span key={pubkey} className="recipient">
            <Status tone={status ? statusTone(status) : 'quiet'}>
              {name} <span className="muted">{status}</span>
            </Status>
            {!mentioned && channel.type !== 'dm' && (
              <IconButton small icon={X} label={`Do not ask ${name}`} onClick={onExclude} />
            )}
          </span>
        );
      })}
    </>
  );
}
