import { type ReactNode, useState } from 'react';
import type { Memory } from '../../client/memory.ts';
import { type MemoryEntry, toSlug } from '../../protocol/memory.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog } from '../ui/dialogs.tsx';
import { Field, Form, TextField } from '../ui/field.tsx';

interface Props {
  memory: Memory;
  /** The entry to edit, or the slug to suggest for a new entry. */
  entry: MemoryEntry | string;
}

export function MemoryEntryDialog({ memory, entry }: Props): ReactNode {
  const before = typeof entry === 'string' ? undefined : entry;
  const [slug, setSlug] = useState(typeof entry === 'string' ? entry : entry.slug);
  const [value, setValue] = useState(before?.value ?? '');
  const [lastSeenValue, setLastSeenValue] = useState(before?.value);

  async function save(): Promise<void> {
    const current = await memory.find(slug);
    if (current && current.value !== lastSeenValue) {
      setLastSeenValue(current.value);
      throw new Error(
        `${toSlug(slug)} ${before ? 'has changed since you opened it' : 'already exists'}. Save again to replace it.`,
      );
    }
    await memory.set(slug, value);
    closeDialog();
  }

  return (
    <Dialog wide title={before ? `Edit ${before.slug}` : 'Add to memory'} onClose={closeDialog}>
      <Form onSubmit={save} submit="Save" extraActions={<Button onClick={closeDialog}>Cancel</Button>}>
        {!before && (
          <TextField
            required
            label="Slug"
            hint="The agent reads core at the start of each session. It reads other entries, such as deploy/staging, when it needs them."
            value={slug}
            onChange={({ target }) => setSlug(target.value)}
          />
        )}
        <Field label="Text">
          {(control) => (
            <textarea
              {...control}
              required
              rows={10}
              dir="auto"
              value={value}
              onChange={({ target }) => setValue(target.value)}
            />
          )}
        </Field>
      </Form>
    </Dialog>
  );
}
