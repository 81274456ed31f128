import { Activity, CircleStop, Ellipsis, MessageSquare, Pencil, Play, RotateCw, Trash2 } from 'lucide-react';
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

const orders = {
  start: { words: 'Start', icon: Play },
  restart: { words: 'Restart', icon: RotateCw },
  stop: { words: 'Stop', icon: CircleStop },
};

/** The one order that fits how it stands. The relay itself keeps a stop, so any type of agent can have that lifted. */
function orderFor({ status, type }: AgentView): keyof typeof orders | null {
  if (status === 'stopped') return 'start';
  if (type !== 'hosted' || status === 'offline') return null;
  return ['crashed', 'held', 'stalled'].includes(status) ? 'restart' : 'stop';
}

interface ControlProps {
  agent: AgentView;
  small?: boolean;
}

/** `onlyMend`: nothing, unless there is something to mend. */
export function MainControl({ agent, small, onlyMend }: ControlProps & { onlyMend?: boolean }): ReactNode {
  const { wilco, me } = useWorkspace();
  const action = orderFor(agent);
  if (agent.owner !== me.name || !action || (onlyMend && action === 'stop')) return null;
  const { words, icon } = orders[action];
  return (
    <Button
      small={small}
      variant={small && action === 'stop' ? 'quiet' : 'plain'}
      icon={icon}
      aria-label={`${words} ${agent.name}`}
      onClick={() => order(wilco, agent.pubkey, action)}
    >
      {words}
    </Button>
  );
}

export function AgentMenu({ agent, small }: ControlProps): ReactNode {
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
            <MenuItem icon={CircleStop} onSelect={giving('stop', 'stopped')}>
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
