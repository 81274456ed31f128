import { Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { NotifierView } from '../../protocol/operations/notifiers.ts';
import { Section } from '../settings/section.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { showConfirmation, showDialog } from '../ui/dialogs.tsx';
import { InlineError, Loaded } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { formatDateTime } from '../ui/time.ts';
import { toast } from '../ui/toast.tsx';
import { useSession } from '../workspace/session.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { AddNotifier, services } from './add.tsx';

function NotifierStatus({ notifier: { error, sentAt, waiting } }: { notifier: NotifierView }): ReactNode {
  if (error)
    return (
      <Status tone="bad">
        Failed {formatDateTime(error.at)}
        {waiting > 0 && `, ${waiting} waiting`}
      </Status>
    );
  return sentAt ? (
    <Status tone="good">Sent {formatDateTime(sentAt)}</Status>
  ) : (
    <Status tone="quiet">Nothing sent yet</Status>
  );
}

function NotifierLine({ notifier }: { notifier: NotifierView }): ReactNode {
  const { wilco } = useSession();
  const { id, kind, origin, withText, error } = notifier;
  const { name } = services[kind];
  async function test(): Promise<void> {
    if (!(await wilco.call('notifiers.test', { id })).error) toast(`${name} accepted the test notification.`);
  }
  const confirmRemoval = (): void =>
    showConfirmation(
      { title: 'Remove this notifier?', verb: 'Remove', onConfirm: () => wilco.call('notifiers.remove', { id }) },
      `Nothing more will be sent to ${origin}, including notifications that are still waiting.`,
    );
  return (
    <li>
      <div className="grow stack tight">
        <div className="row">
          <div className="grow">
            <div className="truncate">
              <b>{name}</b> <span className="muted">{new URL(origin).host}</span>{' '}
              {withText && <span className="tag">with text</span>}
            </div>
            <div className="muted small-text">
              <NotifierStatus notifier={notifier} />
            </div>
          </div>
          <Button small aria-label={`Test ${name}`} onClick={test}>
            Test
          </Button>
          <IconButton small icon={Trash2} label={`Remove ${name}`} onClick={confirmRemoval} />
        </div>
        <InlineError error={error?.text} />
      </div>
    </li>
  );
}

export function Notifiers(): ReactNode {
  const query = useOperation('notifiers.list', {}, { refreshOn: ['notifiers'] });
  return (
    <Section
      title="Notifiers"
      about="Get notified of stuck work, approvals and failures on your phone or in a chat app, even when this tab is closed."
      action={
        <Button icon={Plus} onClick={() => showDialog(<AddNotifier />)}>
          Add a notifier
        </Button>
      }
    >
      <Loaded query={query}>
        {(all) =>
          all.length > 0 && (
            <ul className="list">
              {all.map((notifier) => (
                <NotifierLine key={notifier.id} notifier={notifier} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}
