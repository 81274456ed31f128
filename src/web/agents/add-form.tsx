import { Server } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { addAgent, isRepositoryOnHost, surveyHost } from '../../client/hosting.ts';
import { freeHandle } from '../../protocol/handles.ts';
import { type EditableSettings, type FoundRuntime, pairCommand } from '../../protocol/hosting.ts';
import type { AgentView, HostView } from '../../protocol/shapes.ts';
import { Button } from '../ui/button.tsx';
import { CopyButton } from '../ui/copy.tsx';
import { Form, SelectField, TextField } from '../ui/field.tsx';
import { EmptyState, Loaded } from '../ui/states.tsx';
import { toastWarning } from '../ui/toast.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { useOperation } from '../workspace/use-operation.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { RuntimePicker, SettingsFields, sortByAvailability } from './settings-fields.tsx';
import { useHostReply } from './use-host-reply.ts';
import { useIsRepository, WorktreeField } from './worktree-field.tsx';

interface AddProps {
  onAdded?: (agent: AgentView) => void;
}

function NoHost({ hosts }: { hosts: HostView[] }): ReactNode {
  const { wilco } = useWorkspace();
  const [command, setCommand] = useState<string>();
  const pair = async (): Promise<void> => setCommand(pairCommand((await wilco.call('links.pair', {})).url));
  const action = command ? (
    <div className="pairing row">
      <Verbatim>{command}</Verbatim>
      <CopyButton text={command} label="Copy the command" />
    </div>
  ) : (
    <Button onClick={pair}>Pair a machine</Button>
  );
  return (
    <EmptyState
      icon={Server}
      title={hosts.length > 0 ? 'Your host is offline' : 'You have no host yet'}
      action={action}
    >
      A host is a machine of yours that runs your agents.{' '}
      {hosts.length > 0 && (
        <>
          Run <code>wilco up</code> on {hosts.map(({ name }) => name).join(' or ')}, or pair another machine.{' '}
        </>
      )}
      {command
        ? 'Run this command on that machine within ten minutes.'
        : 'This page will continue as soon as a host is online.'}
    </EmptyState>
  );
}

function NewAgentFields({
  host,
  runtimes,
  onAdded,
}: AddProps & { host: HostView; runtimes: FoundRuntime[] }): ReactNode {
  const { wilco, members } = useWorkspace();
  const preset = sortByAvailability(runtimes)[0]?.preset ?? null;
  const [settings, setSettings] = useState<EditableSettings>({
    preset,
    cwd: '',
    model: null,
    effort: null,
    profile: null,
    respondTo: 'owner',
  });
  const [typedName, setName] = useState<string>();
  const [isAdding, setAdding] = useState(false);
  const name =
    typedName ?? freeHandle(settings.preset ?? 'agent', (it) => members.some((member) => member.name === it));
  const fields = {
    runtimes,
    settings,
    onChange: (changes: Partial<EditableSettings>) => setSettings({ ...settings, ...changes }),
  };

  const cwd = settings.cwd.trim();
  const isRepository = useIsRepository(host.pubkey, cwd);

  /** The host is asked again, because the form may be sent before it has answered for this directory. */
  async function addWithDefaults(): Promise<AgentView> {
    const worktree = settings.worktree ?? (await isRepositoryOnHost(wilco, host.pubkey, cwd));
    return addAgent(wilco, host.pubkey, name, { ...settings, cwd, worktree }, toastWarning);
  }

  async function add(): Promise<void> {
    // Pin the name. Otherwise the suggested name would change as soon as the new agent has taken it.
    setName(name);
    setAdding(true);
    const agent = await addWithDefaults().finally(() => setAdding(false));
    onAdded?.(agent);
  }
  const progress = (
    <span className="grow muted form-note" role="status">
      {isAdding && `${host.name} is installing what ${name} needs and checking that it starts…`}
    </span>
  );
  return (
    <Form onSubmit={add} submit="Add agent" extraActions={progress}>
      <RuntimePicker {...fields} />
      <TextField
        label="Name"
        hint="You will use this name to mention the agent."
        required
        autoCapitalize="off"
        spellCheck={false}
        value={name}
        onChange={({ target }) => setName(target.value)}
      />
      <SettingsFields {...fields} />
      <WorktreeField
        checked={settings.worktree ?? isRepository ?? true}
        isRepository={isRepository}
        onChange={(worktree) => fields.onChange({ worktree })}
      />
    </Form>
  );
}

function FormForHost({ host, onAdded }: AddProps & { host: HostView }): ReactNode {
  const survey = useHostReply(['survey', host.pubkey], (wilco) => surveyHost(wilco, host.pubkey));
  return (
    <Loaded query={survey}>
      {({ runtimes }) => <NewAgentFields host={host} runtimes={runtimes} onAdded={onAdded} />}
    </Loaded>
  );
}

/** Offers the runtimes on the user's host. Once a host is chosen, the form stays open even if that host restarts. */
export function AddAgentForm({ firstHost, onAdded }: AddProps & { firstHost?: HostView }): ReactNode {
  const query = useOperation('hosts.list', {}, { refreshOn: ['hosts'] });
  const [host, setHost] = useState(firstHost);
  const online = query.data?.filter((it) => it.online) ?? [];
  if (!host && online[0]) setHost(online[0]);
  if (!host) return <Loaded query={query}>{(hosts) => <NoHost hosts={hosts} />}</Loaded>;
  return (
    <div className="stack">
      {online.some(({ pubkey }) => pubkey !== host.pubkey) && (
        <SelectField
          label="Host"
          value={host.pubkey}
          onChange={({ target }) => setHost(query.data?.find(({ pubkey }) => pubkey === target.value))}
        >
          {query.data?.map(({ name, pubkey, online }) => (
            <option key={pubkey} value={pubkey} disabled={!online}>
              {online ? name : `${name} (offline)`}
            </option>
          ))}
        </SelectField>
      )}
      <FormForHost key={host.pubkey} host={host} onAdded={onAdded} />
    </div>
  );
}
