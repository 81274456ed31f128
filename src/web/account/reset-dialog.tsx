import { type ReactNode, useState } from 'react';
import type { Wilco } from '../../client/wilco.ts';
import type { Output } from '../../protocol/operations/index.ts';
import type { ResetEffects } from '../../protocol/operations/keys.ts';
import type { MemberView } from '../../protocol/shapes.ts';
import { LinkBox } from '../settings/link-box.tsx';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog, showDialog } from '../ui/dialogs.tsx';
import { Form } from '../ui/field.tsx';
import { formatDateTime } from '../ui/time.ts';
import { useSession } from '../workspace/session.ts';
import { ResetEffectsList } from './reset-effects.tsx';

function ResetDialog({ person: { name, pubkey }, effects }: { person: MemberView; effects: ResetEffects }): ReactNode {
  const { wilco } = useSession();
  const [link, setLink] = useState<Output<'resets.create'>>();
  if (link) {
    return (
      <Dialog title={`Send this link to ${name}`} onClose={closeDialog}>
        <LinkBox
          label="Reset link"
          url={link.url}
          hint={`Whoever uses it becomes ${name}, so send it privately. It works once, until ${formatDateTime(link.expiresAt)}, and replaces any earlier link. Nothing changes until it is used.`}
        />
      </Dialog>
    );
  }
  return (
    <Dialog title={`Reset ${name}'s key?`} onClose={closeDialog}>
      <Form
        danger
        submit="Make a reset link"
        onSubmit={async () => setLink(await wilco.call('resets.create', { name: pubkey }))}
        extraActions={<Button onClick={closeDialog}>Cancel</Button>}
      >
        <ResetEffectsList effects={effects} />
        {effects.hasRecoveryCode && (
          <p className="muted">If {name} still has their recovery code, using that is better, and needs no link.</p>
        )}
      </Form>
    </Dialog>
  );
}

/** Loads the effects first, so that the dialog cannot be confirmed before it shows them. */
export async function showResetDialog(wilco: Wilco, person: MemberView): Promise<void> {
  showDialog(<ResetDialog person={person} effects={await wilco.call('resets.preview', { name: person.pubkey })} />);
}
