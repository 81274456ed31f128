import type { ReactNode } from 'react';
import type { TokenView } from '../../protocol/operations/tokens.ts';
import { MINUTE } from '../../protocol/time.ts';
import { describeExpiry } from '../../protocol/token-text.ts';
import { Button } from '../ui/button.tsx';
import { showConfirmation, showDialog } from '../ui/dialogs.tsx';
import { Loaded } from '../ui/states.tsx';
import { formatDateTime } from '../ui/time.ts';
import { useSession } from '../workspace/session.ts';
import { useOperation } from '../workspace/use-operation.ts';
import { CreateToken } from './create-token.tsx';
import { Section } from './section.tsx';

function TokenLine({ token }: { token: TokenView }): ReactNode {
  const { wilco } = useSession();
  const { name, agents, expiresAt, expired, lastUsedAt } = token;
  const confirmRevoking = (): void =>
    showConfirmation(
      { title: `Revoke ${name}?`, verb: 'Revoke', onConfirm: () => wilco.call('tokens.revoke', { name }) },
      'Scripts that use it will be refused at once, and its open asks will be cancelled. Its earlier asks will stay.',
    );
  return (
    <li>
      <div className="grow">
        <div>
          <b>{name}</b> {expired ? <span className="tag">expired</span> : describeExpiry(expiresAt, wilco.now())}
        </div>
        <div className="muted small-text">
          {agents.length > 0 ? `Asks ${agents.join(', ')}` : 'Its agents were removed'} ·{' '}
          {lastUsedAt === null ? 'Never used' : `Last used ${formatDateTime(lastUsedAt)}`}
        </div>
      </div>
      <Button small aria-label={`Revoke ${name}`} onClick={confirmRevoking}>
        Revoke
      </Button>
    </li>
  );
}

export function Tokens(): ReactNode {
  // Poll too, because no event announces that a token has expired.
  const query = useOperation('tokens.list', {}, { refreshOn: ['tokens'], every: MINUTE });
  return (
    <Section
      title="Tokens"
      about="A token lets a script, such as a CI job, ask the agents that you choose and follow its own asks, and nothing else."
      action={<Button onClick={() => showDialog(<CreateToken />)}>Create a token</Button>}
    >
      <Loaded query={query} empty={<p className="muted small-text">You have no tokens.</p>}>
        {(tokens) => (
          <ul className="list">
            {tokens.map((token) => (
              <TokenLine key={token.name} token={token} />
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
