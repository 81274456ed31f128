import { type ReactNode, useState } from 'react';
import { type NotifierKind, notifierKinds } from '../../protocol/notifiers.ts';
import { CopyField } from '../ui/copy.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog } from '../ui/dialogs.tsx';
import { Form, SelectField, TextField } from '../ui/field.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';

export const services: Record<NotifierKind, { name: string; example: string; hint: string }> = {
  ntfy: {
    name: 'ntfy',
    example: 'https://ntfy.sh/TOPIC',
    hint: 'Subscribe to the same topic in the ntfy app. Anyone who knows a public topic can read it, so pick a long name.',
  },
  slack: { name: 'Slack', example: 'https://hooks.slack.com/services/…', hint: 'The address of an incoming webhook.' },
  discord: {
    name: 'Discord',
    example: 'https://discord.com/api/webhooks/…',
    hint: "The address of a channel's webhook.",
  },
  webhook: {
    name: 'Webhook',
    example: 'https://example.com/wilco',
    hint: 'Receives JSON, signed according to the Standard Webhooks specification.',
  },
};

function Checkbox({
  name,
  note,
  onChange,
}: {
  name: string;
  note: string;
  onChange: (isOn: boolean) => void;
}): ReactNode {
  return (
    <label className="row">
      <input type="checkbox" onChange={({ target }) => onChange(target.checked)} />
      <span>
        {name} <span className="muted">({note})</span>
      </span>
    </label>
  );
}

export function AddNotifier(): ReactNode {
  const { wilco, me } = useWorkspace();
  const [form, setForm] = useState({
    kind: 'ntfy' as NotifierKind,
    url: '',
    token: '',
    withText: false,
    allowPrivate: false,
  });
  const [secret, setSecret] = useState<string>();
  const change = (changes: Partial<typeof form>): void => setForm({ ...form, ...changes });
  const { kind, url } = form;

  async function add(): Promise<void> {
    const token = (kind === 'ntfy' && form.token.trim()) || undefined;
    const added = await wilco.call('notifiers.add', { ...form, token });
    if (added.secret) setSecret(added.secret);
    else closeDialog();
  }
  return (
    <Dialog title="Add a notifier" onClose={closeDialog}>
      {secret ? (
        <Form key="secret" submit="Done" onSubmit={closeDialog}>
          <CopyField
            label="Signing secret"
            hint="Your receiver uses this secret to verify each request."
            text={secret}
          />
        </Form>
      ) : (
        <Form submit="Add" onSubmit={add}>
          <SelectField
            label="Service"
            value={kind}
            onChange={({ target }) => change({ kind: target.value as NotifierKind })}
          >
            {notifierKinds.map((it) => (
              <option key={it} value={it}>
                {services[it].name}
              </option>
            ))}
          </SelectField>
          <TextField
            label="Address"
            type="url"
            required
            placeholder={services[kind].example}
            hint={services[kind].hint}
            value={url}
            onChange={({ target }) => change({ url: target.value })}
          />
          {kind === 'ntfy' && (
            <TextField
              label="Access token"
              type="password"
              hint="Needed only for a protected topic."
              value={form.token}
              onChange={({ target }) => change({ token: target.value })}
            />
          )}
          <Checkbox
            name="Send the text too"
            note="that service can then read it"
            onChange={(withText) => change({ withText })}
          />
          {me.role === 'owner' && (
            <Checkbox
              name="Allow a private address"
              note="on the relay's own network"
              onChange={(allowPrivate) => change({ allowPrivate })}
            />
          )}
        </Form>
      )}
    </Dialog>
  );
}
