import { type ReactNode, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { paths } from '../paths.ts';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog } from '../ui/dialogs.tsx';
import { Form, TextField } from '../ui/field.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';

export default function CreateChannel(): ReactNode {
  const { wilco, refresh } = useWorkspace();
  const [name, setName] = useState('');
  const [isPrivate, setPrivate] = useState(false);
  async function create(): Promise<void> {
    const { id } = await wilco.createChannel(name.trim().replace(/^#/, ''), { private: isPrivate });
    await refresh();
    closeDialog();
    navigate(paths.channel(id));
  }
  return (
    <Dialog title="Create a channel" onClose={closeDialog}>
      <Form onSubmit={create} submit="Create">
        <TextField
          label="Name"
          required
          placeholder="releases"
          value={name}
          onChange={({ target }) => setName(target.value)}
        />
        <label className="row">
          <input type="checkbox" checked={isPrivate} onChange={({ target }) => setPrivate(target.checked)} />
          <span>
            Private <span className="muted">(only its members can find or read it)</span>
          </span>
        </label>
      </Form>
    </Dialog>
  );
}
