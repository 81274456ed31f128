import { Fragment, type ReactNode } from 'react';
import type { Wilco } from '../../client/wilco.ts';
import type { Belongings } from '../../protocol/operations/members.ts';
import type { MemberView } from '../../protocol/shapes.ts';
import { describeRemoval, listBelongings } from '../../protocol/team-text.ts';
import { removeFromRelay } from '../../protocol/templates.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { showDialog, useCloseOwnDialog } from '../ui/dialogs.tsx';
import { Form } from '../ui/field.tsx';
import { useSession } from '../workspace/session.ts';

function RemovePerson({ person, belongings }: { person: MemberView; belongings: Belongings }): ReactNode {
  const { wilco } = useSession();
  const close = useCloseOwnDialog();
  const groups = listBelongings(belongings);
  async function remove(): Promise<void> {
    await wilco.publish(removeFromRelay(person.pubkey));
    close();
  }
  return (
    <Dialog title={`Remove ${person.name}?`} onClose={close}>
      <Form onSubmit={remove} submit="Remove" danger extraActions={<Button onClick={close}>Cancel</Button>}>
        <p>{describeRemoval(person.name, belongings)}</p>
        {groups.length > 0 && (
          <dl className="belongings">
            {groups.map(([label, items]) => (
              <Fragment key={label}>
                <dt className="muted">{label}</dt>
                {items.map((item, index) => (
                  // biome-ignore lint/suspicious/noArrayIndexKey: names can repeat, and the list never changes
                  <dd key={index}>{item}</dd>
                ))}
              </Fragment>
            ))}
          </dl>
        )}
      </Form>
    </Dialog>
  );
}

/** Loads the list first, so that the dialog neither moves nor can be confirmed before it shows what goes. */
export async function showRemovePerson(wilco: Wilco, person: MemberView): Promise<void> {
  const belongings = await wilco.call('members.belongings', { name: person.pubkey });
  showDialog(<RemovePerson person={person} belongings={belongings} />);
}
