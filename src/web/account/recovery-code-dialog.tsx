// Makes a recovery code. The relay has it before it is shown, and it counts as unsaved until the user has saved it.
import { Check, Copy, Download } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { addRecoveryKey, fetchAccount } from '../../client/keys.ts';
import { RECOVERY_GRACE_MS } from '../../protocol/key-history.ts';
import { createRecoveryCode, parseRecoveryCode } from '../../protocol/recovery-code.ts';
import { DAY } from '../../protocol/time.ts';
import { Button } from '../ui/button.tsx';
import { copy } from '../ui/copy.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog } from '../ui/dialogs.tsx';
import { Form } from '../ui/field.tsx';
import type { Session } from '../workspace/session.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { RecoveryCodeField } from './recovery-code-field.tsx';
import { downloadRecoveryFile } from './recovery-file.ts';
import { markCode, useRecovery } from './use-recovery.ts';

/** Can be repeated with the same code. `oldCode` may be empty. */
async function register({ wilco, key }: Session, code: string, oldCode: string): Promise<void> {
  const recovery = parseRecoveryCode(code);
  const old = oldCode.trim() ? parseRecoveryCode(oldCode, 'That') : undefined;
  const registered = (await fetchAccount(wilco)).keys.recovery.map(({ pubkey }) => pubkey);
  if (registered.includes(recovery.pubkey)) return;
  // Another account's code would give the new code to that account.
  if (old && !registered.includes(old.pubkey))
    throw new Error('That is not a working code of this account. Give your present code, or leave the field empty.');
  markCode(recovery.pubkey, 'unsaved');
  await addRecoveryKey(location.origin, old ?? key, recovery);
}

function Explanation({ code, onRegistered }: { code: string; onRegistered: () => void }): ReactNode {
  const workspace = useWorkspace();
  const hasCode = useRecovery()?.newest !== undefined;
  // The form must not change when the code that it is making arrives.
  const [hadCode, setHadCode] = useState<boolean>();
  const isReplacing = hadCode ?? hasCode;
  const [oldCode, setOldCode] = useState('');
  async function make(): Promise<void> {
    setHadCode(isReplacing);
    await register(workspace, code, oldCode);
    onRegistered();
  }
  return (
    <Dialog title={isReplacing ? 'Make a new recovery code' : 'Make a recovery code'} onClose={closeDialog}>
      <Form onSubmit={make} submit="Make the code" extraActions={<Button onClick={closeDialog}>Not now</Button>}>
        <p>
          Wilco has no passwords: you are signed in by a key that this browser keeps. If that key is lost or stolen, a
          recovery code gets you back in as {workspace.me.name}, with your messages and your agents.
        </p>
        {isReplacing && (
          <>
            <p>
              Your present code will keep working for {RECOVERY_GRACE_MS / DAY} days, so that a thief who has your key
              cannot lock you out by making a new one. To end it at once, give it here.
            </p>
            <RecoveryCodeField label="Present code (optional)" value={oldCode} onChange={setOldCode} />
          </>
        )}
      </Form>
    </Dialog>
  );
}

function SaveCode({ code }: { code: string }): ReactNode {
  const { me } = useWorkspace();
  const [isCopied, setCopied] = useState(false);
  const [isSaved, setSaved] = useState(false);
  const [isWarned, setWarned] = useState(false);
  function recordSaved(saved: boolean): void {
    markCode(parseRecoveryCode(code).pubkey, saved ? 'saved' : 'unsaved');
    setSaved(saved);
  }
  async function copyCode(): Promise<void> {
    await copy(code);
    setCopied(true);
  }
  function download(): void {
    downloadRecoveryFile(me.name, code);
    recordSaved(true);
  }
  const close = (): void => (isSaved || isWarned ? closeDialog() : setWarned(true));
  return (
    <Dialog title="Save your recovery code" onClose={close}>
      <p>
        It is shown only this once. Keep it in a password manager or on paper: anyone who has it can take over your
        account.
      </p>
      <p className="recovery-code">{code}</p>
      <div className="row">
        <Button icon={isCopied ? Check : Copy} onClick={copyCode} data-autofocus>
          {isCopied ? 'Copied' : 'Copy'}
        </Button>
        <Button icon={Download} onClick={download}>
          Download
        </Button>
      </div>
      <label className="row">
        <input type="checkbox" checked={isSaved} onChange={({ target }) => recordSaved(target.checked)} />I have saved
        this code
      </label>
      {isWarned && !isSaved && (
        <div className="callout" data-tone="warn" role="alert">
          Save the code, and tick the box. If you close this without saving it, you will need to make another.
        </div>
      )}
      <div className="dialog-actions">
        {isWarned && !isSaved && <Button onClick={closeDialog}>Close without saving</Button>}
        <Button variant="primary" onClick={() => (isSaved ? closeDialog() : setWarned(true))}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}

export default function RecoveryCodeDialog(): ReactNode {
  const [code] = useState(createRecoveryCode);
  const [isRegistered, setRegistered] = useState(false);
  return isRegistered ? <SaveCode code={code} /> : <Explanation code={code} onRegistered={() => setRegistered(true)} />;
}
