import { Activity, Ellipsis, MessageSquare, Pencil, Play, RotateCw, Square, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import { order } from '../../client/control.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { paths } from '../paths.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { Menu, MenuItem } from '../ui/menu.tsx';
import { toast } from '../ui/toast.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { EditAgentDialog } from './dialogs.tsx';

/** Only its owner gives an agent orders, and only a host carries them out. */
export function useIsMyHosted({ owner, type }: AgentView): boolean {
  return useWorkspace().me.name === owner && type === 'hosted';
}

/** The one order that fits how it stands. */
export function MainControl({ agent, small }: { agent: AgentView; small?: boolean }): ReactNode {
  const { wilco, me } = useWorkspace();
  const { name, pubkey, status, type, owner } = agent;
  // The relay itself keeps a stop, so that can be lifted for an agent of any type.
  if (owner !== me.name || status === 'offline' || (type !== 'hosted' && status !== 'stopped')) return null;
  const isAiling = ['crashed', 'held', 'stalled'].includes(status);
  const [action, words, icon] =
    status === 'stopped'
      ? (['start', 'Start', Play] as const)
      : isAiling
        ? (['restart', 'Restart', RotateCw] as const)
        : (['stop', 'Stop', Square] as const);
  return (
    <Button small={small} icon={icon} aria-label={`${words} ${name}`} onClick={() => order(wilco, pubkey, action)}>
      {words}
    </Button>
  );
}

export function AgentMenu({ agent, small }: { agent: AgentView; small?: boolean }): ReactNode {
  const { wilco, me } = useWorkspace();
  const [, navigate] = useLocation();
  const [dialog, setDialog] = useState<'edit' | 'remove' | null>(null);
  const isMyHosted = useIsMyHosted(agent);
  const { name, pubkey, owner, hosts } = agent;
  const onClose = (): void => setDialog(null);

  const giving = (action: 'start' | 'stop' | 'restart', done: string) => async (): Promise<void> => {
    await order(wilco, pubkey, action);
    toast(`${name} is ${done}.`);
  };
  async function ping(): Promise<void> {
    const runtime = await order(wilco, pubkey, 'ping');
    toast(`The relay, ${hosts[0]?.name} and ${name} all answer${runtime ? ` (${runtime})` : ''}.`);
  }
  async function remove(): Promise<void> {
    await wilco.call('agents.remove', { name });
    navigate(paths.agents);
  }

  return (
    <>
      <Menu trigger={<IconButton small={small} icon={Ellipsis} label={`More for ${name}`} />}>
        <MenuItem icon={MessageSquare} onSelect={() => navigate(paths.dm(name))}>
          Message
        </MenuItem>
        {isMyHosted && (
          <>
            <MenuItem icon={Play} onSelect={giving('start', 'started')}>
              Start
            </MenuItem>
            <MenuItem icon={Square} onSelect={giving('stop', 'stopped')}>
              Stop
            </MenuItem>
            <MenuItem icon={RotateCw} onSelect={giving('restart', 'restarted')}>
              Restart
            </MenuItem>
            <MenuItem icon={Activity} onSelect={ping}>
              Ping
            </MenuItem>
            <MenuItem icon={Pencil} onSelect={() => setDialog('edit')}>
              Edit
            </MenuItem>
          </>
        )}
        {(owner === me.name || me.role !== 'member') && (
          <MenuItem danger icon={Trash2} onSelect={() => setDialog('remove')}>
            Remove
          </MenuItem>
        )}
      </Menu>
      {dialog === 'edit' && <EditAgentDialog agent={agent} onClose={onClose} />}
      {dialog === 'remove' && (
        <Confirm title={`Remove ${name}?`} verb="Remove" onConfirm={remove} onClose={onClose}>
          Whatever waits for {name} fails. Its messages stay.
        </Confirm>
      )}
    </>
  );
}
