import './editor.css';
import { type ReactNode, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { save } from '../../client/workflows.ts';
import type { WorkflowView } from '../../protocol/workflows.ts';
import { formatChannelTitle } from '../channels/labels.tsx';
import { paths } from '../paths.ts';
import { Dialog } from '../ui/dialog.tsx';
import { closeDialog } from '../ui/dialogs.tsx';
import { Field, Form, SelectField } from '../ui/field.tsx';
import { toastError } from '../ui/toast.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { createStarters } from './starters.ts';

/** Errors are reported by line number, so the lines are numbered and never wrapped. */
function SourceField({ source, onChange }: { source: string; onChange: (source: string) => void }): ReactNode {
  const numbers = source.split('\n').map((_, index) => index + 1);
  return (
    <Field
      label="File"
      hint="Written in YAML. The available actions are send_message, add_reaction, set_channel_topic and delay."
    >
      {({ className, ...control }) => (
        <div className={`${className} workflow-source`}>
          <pre aria-hidden>{numbers.join('\n')}</pre>
          <textarea
            {...control}
            required
            wrap="off"
            spellCheck={false}
            autoCapitalize="off"
            rows={numbers.length + 1}
            value={source}
            onChange={({ target }) => onChange(target.value)}
          />
        </div>
      )}
    </Field>
  );
}

export function Editor({ editing }: { editing?: WorkflowView }): ReactNode {
  const { wilco, me, agents, channels } = useWorkspace();
  const joinedChannels = channels.filter(({ archived, pubkeys }) => !archived && pubkeys.includes(me.pubkey));
  const starters = createStarters(agents.findLast(({ owner }) => owner === me.name)?.name ?? me.name);
  const [channel, setChannel] = useState(editing?.channel ?? joinedChannels[0]?.id ?? 'general');
  const [source, setSource] = useState(editing?.source ?? Object.values(starters)[0] ?? '');

  async function submit(): Promise<void> {
    // The CLI replaces a workflow that has the same name, since a file has no other identity. Here that would surprise
    // the user.
    const existing = editing ? null : (await wilco.call('workflows.draft', { channel, source })).replaces;
    if (existing)
      throw new Error(
        `You already have a workflow called "${existing.name}" in that channel. Give this one another name.`,
      );
    const { id, warnings } = await save(wilco, channel, source, editing);
    for (const warning of warnings) toastError(`Saved with a warning: ${warning}`);
    closeDialog();
    navigate(paths.workflow(id));
  }
  return (
    <Dialog wide title={editing ? `Edit ${editing.name}` : 'New workflow'} onClose={closeDialog}>
      <Form submit="Save" onSubmit={submit}>
        {!editing && (
          <div className="workflow-choices">
            <SelectField label="Channel" value={channel} onChange={({ target }) => setChannel(target.value)}>
              {joinedChannels.map((it) => (
                <option key={it.id} value={it.id}>
                  {formatChannelTitle(it, me)}
                </option>
              ))}
            </SelectField>
            <SelectField label="Start from" onChange={({ target }) => setSource(starters[target.value] ?? '')}>
              {Object.keys(starters).map((name) => (
                <option key={name}>{name}</option>
              ))}
            </SelectField>
          </div>
        )}
        <SourceField source={source} onChange={setSource} />
      </Form>
    </Dialog>
  );
}
