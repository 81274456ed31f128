import { type ReactNode, useState } from 'react';
import { recoverKey } from '../../client/keys.ts';
import { parseRecoveryCode } from '../../protocol/recovery-code.ts';
import { AuthCard } from '../session/card.tsx';
import { Button } from '../ui/button.tsx';
import { Form } from '../ui/field.tsx';
import { RecoveryCodeField } from './recovery-code-field.tsx';
import { replaceKey } from './replace-key.ts';

export function Recover({ typed, onBack }: { typed: string; onBack: () => void }): ReactNode {
  const [text, setText] = useState(typed);
  async function recover(): Promise<void> {
    const recovery = parseRecoveryCode(text, 'That');
    await replaceKey((next) => recoverKey(location.origin, recovery, next));
  }
  return (
    <AuthCard title="Use a recovery code">
      <p className="muted">
        This gives your account a new key. Your other devices are signed out, and your unused links and your tokens are
        revoked. Your messages and your agents stay.
      </p>
      <Form onSubmit={recover} submit="Recover my account" extraActions={<Button onClick={onBack}>Back</Button>}>
        <RecoveryCodeField label="Recovery code" required value={text} onChange={setText} />
      </Form>
      <p className="muted small-text">
        No code? Ask an admin for a reset link. The workspace's owner can make their own on the relay's machine, with{' '}
        <code>wilco members reset HANDLE</code>.
      </p>
    </AuthCard>
  );
}
