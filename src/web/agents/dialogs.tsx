import { useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { editAgent, fetchAgentSettings, surveyHost } from '../../client/hosting.ts';
import type { Wilco } from '../../client/wilco.ts';
import type { EditableSettings, FoundRuntime } from '../../protocol/hosting.ts';
import type { AgentView, HostView } from '../../protocol/shapes.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Form } from '../ui/field.tsx';
import { Loaded } from '../ui/states.tsx';
import { toast, toastWarning } from '../ui/toast.tsx';
import { useSession } from '../workspace/session.ts';
import { AddAgentForm } from './add-form.tsx';
import { RuntimePicker, SettingsFields } from './settings-fields.tsx';
import { agentQueryKey, useHostReply } from './use-host-reply.ts';
import { WorktreeField } from './worktree-field.tsx';

interface EditProps {
  agent: AgentView;
  onClose: () => void;
}

export function AddAgentDialog({
  firstHost,
  onClose,
}: Pick<EditProps, 'onClose'> & { firstHost?: HostView }): ReactNode {
  function onAdded({ name, sandbox }: AgentView): void {
    toast(`Added ${name}. It is in #general, and ${sandbox ? 'runs in a sandbox' : 'has no sandbox'}.`);
    onClose();
  }
  return (
    <Dialog wide title="Add an agent" onClose={onClose}>
      <AddAgentForm firstHost={firstHost} onAdded={onAdded} />
    </Dialog>
  );
}

function EditForm({
  agent,
  before,
  runtimes,
  onClose,
}: EditProps & { before: EditableSettings; runtimes: FoundRuntime[] }): ReactNode {
  const { wilco } = useSession();
  const queries = useQueryClient();
  const [settings, setSettings] = useState(before);
  const fields = {
    runtimes,
    settings,
    onChange: (changes: Partial<EditableSettings>) => setSettings({ ...settings, ...changes }),
  };
  const changed = Object.entries({ ...settings, cwd: settings.cwd.trim() }).filter(
    ([setting, value]) => value !== before[setting as keyof EditableSettings],
  );
  async function save(): Promise<void> {
    if (changed.length > 0) {
      await editAgent(wilco, agent, Object.fromEntries(changed), toastWarning);
      void queries.resetQueries({ queryKey: agentQueryKey(agent.pubkey) });
      toast(`Updated ${agent.name}.`);
    }
    onClose();
  }
  const extraActions = (
    <>
      <span className="grow muted form-note" role="status">
        {changed.some(([setting]) => setting !== 'respondTo') &&
          'If the agent is working on a turn, that turn will restart.'}
      </span>
      <Button onClick={onClose}>Cancel</Button>
    </>
  );
  return (
    <Form onSubmit={save} submit="Save" extraActions={extraActions}>
      <RuntimePicker {...fields} />
      <SettingsFields {...fields} />
      <WorktreeField checked={settings.worktree ?? false} onChange={(worktree) => fields.onChange({ worktree })} />
    </Form>
  );
}

/** A host lists people by the keys that they had when they were chosen. The relay knows who still counts. */
async function fetchEditableSettings(wilco: Wilco, agent: AgentView): Promise<EditableSettings> {
  const settings = await fetchAgentSettings(wilco, agent.pubkey);
  if (!Array.isArray(settings.respondTo)) return settings;
  const [{ respondTo }, members] = await Promise.all([
    wilco.call('agents.get', { name: agent.pubkey }),
    wilco.call('who', {}),
  ]);
  if (!Array.isArray(respondTo)) return settings;
  return { ...settings, respondTo: members.flatMap(({ name, pubkey }) => (respondTo.includes(name) ? pubkey : [])) };
}

export function EditAgentDialog({ agent, onClose }: EditProps): ReactNode {
  const query = useHostReply(['settings', agent.pubkey], (wilco) => {
    const [host] = agent.hosts;
    if (!host) throw new Error(`${agent.name} has no host, so its settings cannot be loaded.`);
    return Promise.all([fetchEditableSettings(wilco, agent), surveyHost(wilco, host.pubkey)]);
  });
  return (
    <Dialog wide title={`Edit ${agent.name}`} onClose={onClose}>
      <Loaded query={query}>
        {([before, { runtimes }]) => <EditForm agent={agent} before={before} runtimes={runtimes} onClose={onClose} />}
      </Loaded>
    </Dialog>
  );
}
