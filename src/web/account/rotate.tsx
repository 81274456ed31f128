import type { ReactNode } from 'react';
import { rotateKey } from '../../client/keys.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog } from '../ui/dialogs.tsx';
import { Form } from '../ui/field.tsx';
import { useSession } from '../workspace/session.ts';
import { replaceKey } from './replace-key.ts';

export function RotateDialog(): ReactNode {
  const { key } = useSession();
  return (
    <Dialog title="Sign out everywhere else?" onClose={closeDialog}>
      <Form
        danger
        submit="Replace my key"
        onSubmit={() => replaceKey((next) => rotateKey(location.origin, key, next))}
        extraActions={<Button onClick={closeDialog}>Cancel</Button>}
      >
        <p>This browser gets a new key, and the old one stops working at once.</p>
        <ul className="consequences">
          <li>
            Your other browsers, terminals and Nostr clients are signed out. A key that you exported stops working.
          </li>
          <li>Your unused invites and other links, and your tokens for scripts, are revoked.</li>
          <li>
            Your hosts follow the new key, so your agents keep working. A relay keeps running too. To use{' '}
            <code>wilco</code> on those machines again, make a sign-in link in Settings, and run{' '}
            <code>wilco login LINK</code> there.
          </li>
          <li>Your messages, your recovery code and this browser's drafts stay.</li>
        </ul>
      </Form>
    </Dialog>
  );
}
