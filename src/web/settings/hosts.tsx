import type { ReactNode } from 'react';
import { agentsOn } from '../../protocol/hosting.ts';
import type { HostView } from '../../protocol/shapes.ts';
import { Button } from '../ui/button.tsx';
import { showConfirmation, showDialog } from '../ui/dialogs.tsx';
import { Loaded } from '../ui/states.tsx';
import { MemberStatus } from '../ui/status.tsx';
import { useOperation } from '../workspace/use-operation.ts';
import { useWorkspace } from '../workspace/workspace.tsx';
import { PairHost } from './pair-host.tsx';
import { Section } from './section.tsx';

function HostLine({ host }: { host: HostView }): ReactNode {
  const { wilco, agents } = useWorkspace();
  const { name, pubkey, online, awaitsConfirmation } = host;
  const hosted = agentsOn(host, agents).join(', ');
  const agentWarning =
    hosted && `Its agents (${hosted}) will be removed, and any work that is waiting for them will fail. `;
  const confirmUnpairing = (): void =>
    showConfirmation(
      { title: `Unpair ${name}?`, verb: 'Unpair', onConfirm: () => wilco.call('hosts.remove', { name: pubkey }) },
      `The host's key will never be accepted again, and its running turns will end. ${agentWarning}If your own key is on that machine too, it will still work.`,
    );
  return (
    <li>
      <div className="grow">
        <div className="truncate">
          {name} <span className="muted small-text">{hosted}</span>
        </div>
        {awaitsConfirmation && (
          <div className="small-text">
            It does not obey your new key yet. Run <code>wilco hosts confirm</code> on that machine.
          </div>
        )}
      </div>
      <span className="muted small-text">
        <MemberStatus status={online ? 'online' : 'offline'} />
      </span>
      <Button small aria-label={`Unpair ${name}`} onClick={confirmUnpairing}>
        Unpair
      </Button>
    </li>
  );
}

export function Hosts(): ReactNode {
  const query = useOperation('hosts.list', {}, { refreshOn: ['hosts'] });
  const { wilco } = useWorkspace();
  async function pair(): Promise<void> {
    const [before, link] = await Promise.all([wilco.call('hosts.list', {}), wilco.call('links.pair', {})]);
    showDialog(<PairHost key={link.url} link={link} before={before} />);
  }
  return (
    <Section
      title="Hosts"
      about="The machines that run your agents."
      action={<Button onClick={pair}>Pair a host</Button>}
    >
      <Loaded query={query}>
        {(all) =>
          all.length > 0 && (
            <ul className="list">
              {all
                // A host that runs twice is listed twice.
                .filter((host) => host === all.find(({ pubkey }) => pubkey === host.pubkey))
                .map((host) => (
                  <HostLine key={host.pubkey} host={host} />
                ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}
