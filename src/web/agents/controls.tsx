import { Activity, CircleStop, Ellipsis, MessageSquare, Pencil, Play, RotateCw, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import { sendCommand } from '../../client/control.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { paths } from '../paths.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { Menu, MenuItem } from '../ui/menu.tsx';
import { toast } from '../ui/toast.tsx';
import { useWorkspace } from '../workspace/workspace.tsx';
import { EditAgentDialog } from './dialogs.tsx';

/** Whether the user can control this agent. Only its owner may send it commands, and only a host can run them. */
export function useIsMyHostedAgent({ owner, type }: AgentView): boolean {
  return useWorkspace().me.name === owner && type === 'hosted';
}

const commands = {
  start: { label: 'Start', icon: Play },
  restart: { label: 'Restart', icon: RotateCw },
  stop: { label: 'Stop', icon: CircleStop },
};

/** The command that fits the agent's status. The relay stores a stop, so a stopped agent of any type can be started. */
function mainCommandFor({ status, type }: AgentView): keyof typeof commands | null {
  if (status === 'stopped') return 'start';
  if (type !== 'hosted' || status === 'offline') return null;
  return ['crashed', 'held', 'stalled'].includes(status) ? 'restart' : 'stop';
}

interface ControlProps {
  agent: AgentView;
  small?: boolean;
}

/** With `onlyFixes`, renders nothing unless the agent needs to be started or restarted. */
export function MainControlButton({ agent, small, onlyFixes }: ControlProps & { onlyFixes?: boolean }): ReactNode {
  const { wilco, me } = useWorkspace();
  const action = mainCommandFor(agent);
  if (agent.owner !== me.name || !action || (onlyFixes && action === 'stop')) return null;
  const { label, icon } = commands[action];
  return (
    <Button
      small={small}
      variant={small && action === 'stop' ? 'quiet' : 'plain'}
      icon={icon}
      aria-label={`${label} ${agent.name}`}
      onClick={() => sendCommand(wilco, agent.pubkey, action)}
    >
      {label}
    </Button>
  );
}

export function AgentMenu({ agent, small }: ControlProps): ReactNode {
  const { wilco, me } = useWorkspace();
  const [, navigate] = useLocation();
  const [dialog, setDialog] = useState<'edit' | 'remove' | null>(null);
  const isMyHosted = useIsMyHostedAgent(agent);
  const { name, pubkey, owner, hosts } = agent;
  const onClose = (): void => setDialog(null);

  const commandHandler = (action: 'start' | 'stop' | 'restart', pastTense: string) => async (): Promise<void> => {
    await sendCommand(wilco, pubkey, action);
    toast(`${name} is ${pastTense}.`);
  };
  async function ping(): Promise<void> {
    const runtime = await sendCommand(wilco, pubkey, 'ping');
    toast(`The relay, ${hosts[0]?.name} and ${name} all respond${runtime ? ` (${runtime})` : ''}.`);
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
            <MenuItem icon={Play} onSelect={commandHandler('start', 'started')}>
              Start
            </MenuItem>
            <MenuItem icon={CircleStop} onSelect={commandHandler('stop', 'stopped')}>
              Stop
            </MenuItem>
            <MenuItem icon={RotateCw} onSelect={commandHandler('restart', 'restarted')}>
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
          Any work that is waiting for {name} will fail. Its messages will stay.
        </Confirm>
      )}
    </>
  );
}
