import { type ReactNode, useState } from 'react';
import { dryRunRetention } from '../../client/retention.ts';
import type { Wilco } from '../../client/wilco.ts';
import { type Ages, type DryRun, deletesMore, retentionKinds, retentionLimits } from '../../protocol/retention.ts';
import { describeAge, describeDeleted, describeKept, WHAT_IS_DELETED } from '../../protocol/retention-text.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { showDialog, useCloseOwnDialog } from '../ui/dialogs.tsx';
import { Form, TextField } from '../ui/field.tsx';
import { formatDate } from '../ui/time.ts';
import { useSession } from '../workspace/session.ts';

export const KIND_LABELS = { messages: 'Messages', files: 'Files', steps: 'Steps', patches: 'Patches' };

function Lines({ heading, lines }: { heading: string; lines: string[] }): ReactNode {
  if (lines.length === 0) return null;
  return (
    <div>
      <b>{heading}</b>
      <ul className="dry-run" aria-label={heading}>
        {lines.map((line) => (
          <li key={line}>{line}</li>
        ))}
      </ul>
    </div>
  );
}

interface ConfirmProps {
  result: DryRun;
  onConfirm: () => Promise<unknown>;
  onBack?: () => void;
}

function ConfirmDeleting({ result, onConfirm, onBack }: ConfirmProps): ReactNode {
  const close = useCloseOwnDialog();
  const deleted = describeDeleted(result.deleted);
  const ages = retentionKinds.map((kind) => `${kind} ${describeAge(result.days, kind)}`).join(', ');
  // The first element with `data-autofocus` gets the focus, so a second Enter deletes nothing.
  const leave = (
    <Button data-autofocus onClick={onBack ?? close}>
      {onBack ? 'Back' : 'Cancel'}
    </Button>
  );
  return (
    <Dialog title="Delete what is old?" onClose={close}>
      <Form onSubmit={() => onConfirm().then(close)} submit="Start deleting" danger extraActions={leave}>
        <p>
          This keeps {ages}. By the relay's clock it is {formatDate(result.at)}. What is deleted is gone for good.
        </p>
        {deleted.length === 0 && <p>Nothing would be deleted now.</p>}
        <Lines heading="Deleted now" lines={deleted} />
        <Lines heading="Kept, although old enough" lines={describeKept(result)} />
      </Form>
    </Dialog>
  );
}

export function ChangeRetention({ current }: { current: Ages }): ReactNode {
  const { wilco } = useSession();
  const close = useCloseOwnDialog();
  const [days, setDays] = useState(current);
  const [result, setResult] = useState<DryRun>();
  const save = (ages: Ages): Promise<unknown> => wilco.call('retention.set', { days: ages });
  // The fields may have changed while the dry run was counted, so it is its ages that are saved.
  if (result)
    return <ConfirmDeleting result={result} onConfirm={() => save(result.days)} onBack={() => setResult(undefined)} />;

  async function submit(): Promise<void> {
    // Another admin may have made an age longer since this dialog opened.
    const saved = await wilco.call('retention.get', {});
    if (deletesMore(saved.days, days)) setResult(await dryRunRetention(wilco, days));
    else await save(days).then(close);
  }
  return (
    <Dialog title="Retention" onClose={close}>
      <Form
        onSubmit={submit}
        submit={deletesMore(current, days) ? 'See what it deletes' : 'Save'}
        extraActions={<Button onClick={close}>Cancel</Button>}
      >
        <p>Give the days for which to keep each kind. An empty field sets no limit.</p>
        {retentionKinds.map((kind) => (
          <TextField
            key={kind}
            label={KIND_LABELS[kind]}
            hint={`Deletes ${WHAT_IS_DELETED[kind]}.`}
            type="number"
            placeholder="No limit"
            min={retentionLimits.minDays}
            max={retentionLimits.maxDays}
            value={days[kind] ?? ''}
            onChange={({ target }) => setDays({ ...days, [kind]: target.value === '' ? null : target.valueAsNumber })}
          />
        ))}
      </Form>
    </Dialog>
  );
}

export async function showResumeRetention(wilco: Wilco): Promise<void> {
  const result = await dryRunRetention(wilco);
  showDialog(<ConfirmDeleting result={result} onConfirm={() => wilco.call('retention.resume', {})} />);
}
