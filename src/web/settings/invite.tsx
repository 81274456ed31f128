import { type ReactNode, useState } from 'react';
import { shortId } from '../../protocol/explain.ts';
import type { Output } from '../../protocol/operations/index.ts';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog } from '../ui/dialogs.tsx';
import { Form, SelectField } from '../ui/field.tsx';
import { plural } from '../ui/text.tsx';
import { formatDateTime } from '../ui/time.ts';
import { useSession } from '../workspace/session.ts';
import { LinkBox } from './link-box.tsx';

const people = (count: number): string => plural(count, 'person', 'people');

export default function Invite(): ReactNode {
  const { wilco } = useSession();
  const [uses, setUses] = useState(1);
  const [link, setLink] = useState<Output<'links.invite'>>();
  return (
    <Dialog title="Invite people" onClose={closeDialog}>
      {link ? (
        <LinkBox
          label="Invite link"
          url={link.url}
          hint={`${people(uses)} can join with it, until ${formatDateTime(link.expiresAt)}. You can revoke it in Settings, where its id is ${shortId(link.id)}.`}
        />
      ) : (
        <Form submit="Make a link" onSubmit={async () => setLink(await wilco.call('links.invite', { uses }))}>
          <SelectField
            label="How many can join"
            hint="Anyone who opens the link picks a name, and can then read every channel that is not private."
            value={uses}
            onChange={({ target }) => setUses(Number(target.value))}
          >
            {[1, 5, 25, 100].map((count) => (
              <option key={count} value={count}>
                {people(count)}
              </option>
            ))}
          </SelectField>
        </Form>
      )}
    </Dialog>
  );
}
