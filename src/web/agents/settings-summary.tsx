import './settings.css';
import { Pencil } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { fetchAgentSettings } from '../../client/hosting.ts';
import { describeSettings } from '../../protocol/settings-text.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { Button } from '../ui/button.tsx';
import { Loaded } from '../ui/states.tsx';
import { EditAgentDialog } from './dialogs.tsx';
import { useHostReply } from './use-host-reply.ts';

function SettingsList({ agent: { pubkey } }: { agent: AgentView }): ReactNode {
  const query = useHostReply(['agent', pubkey, 'settings'], (wilco) => fetchAgentSettings(wilco, pubkey));
  return (
    <Loaded query={query}>
      {(settings) => (
        <dl className="agent-settings">
          {describeSettings(settings).map(([label, value]) => (
            <div key={label}>
              <dt className="muted">{label}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      )}
    </Loaded>
  );
}

/** Only the agent's owner can read its settings. They come from its host, with secrets masked. */
export function SettingsSummary({ agent }: { agent: AgentView }): ReactNode {
  const [isEditing, setEditing] = useState(false);
  const isOnline = agent.hosts.some(({ online }) => online);
  return (
    <section className="stack tight" aria-label="Settings">
      <div className="row">
        <h2 className="grow">Settings</h2>
        {isOnline && (
          <Button small icon={Pencil} onClick={() => setEditing(true)}>
            Edit settings
          </Button>
        )}
      </div>
      {isOnline ? <SettingsList agent={agent} /> : <p className="muted">They are on its host, which is offline.</p>}
      {isEditing && <EditAgentDialog agent={agent} onClose={() => setEditing(false)} />}
    </section>
  );
}
