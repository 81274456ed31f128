import { type ReactNode, useState } from 'react';
import { createToken } from '../../client/tokens.ts';
import { limits } from '../../protocol/limits.ts';
import { isLoopback } from '../../protocol/links.ts';
import type { AgentView } from '../../protocol/shapes.ts';
import { DAY } from '../../protocol/time.ts';
import { TOKEN_LOOPBACK_WARNING } from '../../protocol/token-text.ts';
import { DEFAULT_TOKEN_DAYS } from '../../protocol/tokens.ts';
import { Button } from '../ui/button.tsx';
import { CopyField } from '../ui/copy.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { useCloseOwnDialog } from '../ui/dialogs.tsx';
import { Form, SelectField, TextField } from '../ui/field.tsx';
import { plural, TextWithCode } from '../ui/text.tsx';
import { useSession } from '../workspace/session.ts';
import { useWorkspace } from '../workspace/workspace.tsx';

interface Created {
  token: string;
  agents: string[];
  url: string;
}

const DAY_CHOICES = [1, 7, 30, DEFAULT_TOKEN_DAYS, limits.tokenDays];

/** Only to leave out choices that would fail. The relay decides. */
const takesAsksFrom = ({ type, owner, respondTo }: AgentView, me: string): boolean =>
  type !== 'chat' &&
  respondTo !== 'nobody' &&
  (owner === me || respondTo === 'anyone' || (Array.isArray(respondTo) && respondTo.includes(me)));

function TokenForm({ choices, onCreated }: { choices: string[]; onCreated: (created: Created) => void }): ReactNode {
  const { wilco } = useSession();
  const [name, setName] = useState('');
  const [agents, setAgents] = useState(choices.length === 1 ? choices : []);
  const [days, setDays] = useState(DEFAULT_TOKEN_DAYS);
  async function create(): Promise<void> {
    if (agents.length === 0) throw new Error('Choose at least one agent.');
    const { url } = await wilco.call('me', {});
    onCreated({ ...(await createToken(wilco, { name, agents, ttlMs: days * DAY })), url });
  }
  return (
    <Form submit="Create" onSubmit={create}>
      <TextField
        label="Name"
        hint="Its asks are shown under this name and yours."
        placeholder="ci"
        required
        data-autofocus
        value={name}
        onChange={({ target }) => setName(target.value)}
      />
      <fieldset className="field token-agents">
        <legend>Agents that it can ask</legend>
        {choices.map((agent) => (
          <label key={agent} className="row">
            <input
              type="checkbox"
              checked={agents.includes(agent)}
              onChange={({ target }) =>
                setAgents(target.checked ? [...agents, agent] : agents.filter((it) => it !== agent))
              }
            />
            {agent}
          </label>
        ))}
      </fieldset>
      <SelectField label="Expires in" value={days} onChange={({ target }) => setDays(Number(target.value))}>
        {DAY_CHOICES.map((count) => (
          <option key={count} value={count}>
            {plural(count, 'day')}
          </option>
        ))}
      </SelectField>
    </Form>
  );
}

function ShownOnce({ created: { token, agents, url }, onDone }: { created: Created; onDone: () => void }): ReactNode {
  return (
    <div className="stack">
      <CopyField label="WILCO_TOKEN" hint="Copy it now. It is not shown again." text={token} />
      <CopyField label="WILCO_RELAY_URL" text={url} />
      {isLoopback(new URL(url).hostname) && (
        <div className="callout" data-tone="warn">
          <span>
            <TextWithCode text={TOKEN_LOOPBACK_WARNING} />
          </span>
        </div>
      )}
      <p>
        With these two variables set, a script can run <code>wilco ask {agents[0]} TEXT</code>.
      </p>
      <div className="dialog-actions">
        <Button variant="primary" onClick={onDone}>
          Done
        </Button>
      </div>
    </div>
  );
}

export function CreateToken(): ReactNode {
  const { agents, me } = useWorkspace();
  const close = useCloseOwnDialog();
  const [created, setCreated] = useState<Created>();
  const choices = agents.filter((agent) => takesAsksFrom(agent, me.name)).map(({ name }) => name);
  return (
    <Dialog title={created ? 'Your new token' : 'Create a token'} onClose={close}>
      {created ? (
        <ShownOnce created={created} onDone={close} />
      ) : choices.length > 0 ? (
        <TokenForm choices={choices} onCreated={setCreated} />
      ) : (
        <p>No agent accepts work from you yet. Add one on the Agents page first.</p>
      )}
    </Dialog>
  );
}
