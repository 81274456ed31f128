import { type ReactNode, useEffect, useState } from 'react';
import { WilcoError } from '../../protocol/errors.ts';
import { toHandle } from '../../protocol/handles.ts';
import { Key } from '../../protocol/keys.ts';
import { parseLink } from '../../protocol/links.ts';
import { profile } from '../../protocol/templates.ts';
import { scheduleFollowUp } from '../account/follow-up.tsx';
import { Button } from '../ui/button.tsx';
import { Form, TextField } from '../ui/field.tsx';
import { InlineError, Loading } from '../ui/states.tsx';
import { createClient } from '../workspace/session.ts';
import { AuthCard } from './card.tsx';
import { fetchCurrentUser, loadUnreplacedKey } from './current-user.ts';
import { DeadLink } from './dead-link.tsx';
import { reloadApp, storeKey } from './stored-key.ts';
import { useLinkCheck } from './use-link-check.ts';

async function join(name: string, ownKey: string): Promise<void> {
  if (!name) throw new WilcoError('user_error', 'A handle needs at least one letter from a to z, or a digit.');
  const { code } = parseLink(location.href);
  const key = ownKey.trim() ? Key.parse(ownKey, 'That') : ((await loadUnreplacedKey()) ?? Key.generate());
  // Store the key first, so that it cannot be lost after the link has been used up.
  storeKey(key);
  const wilco = createClient(key);
  await wilco.call('links.claim', { code, name, type: 'invite' });
  scheduleFollowUp('join');
  await wilco.publish(profile((await wilco.call('me', {})).me.name));
  reloadApp();
}

function JoinForm(): ReactNode {
  const [name, setName] = useState('');
  const [ownKey, setOwnKey] = useState<string | null>(null);
  const handle = toHandle(name, '');
  return (
    <Form onSubmit={() => join(handle, ownKey ?? '')} submit="Join">
      <TextField
        label="Your name"
        required
        autoFocus
        hint={handle ? `You will be @${handle}.` : 'It becomes your handle, which cannot be changed.'}
        value={name}
        onChange={({ target }) => setName(target.value)}
      />
      {ownKey === null ? (
        <p className="muted small-text">
          There is no password: this browser makes a key for you.{' '}
          <button type="button" className="link" onClick={() => setOwnKey('')}>
            Use my own key
          </button>
        </p>
      ) : (
        <TextField
          label="Secret key"
          type="password"
          autoFocus
          placeholder="nsec1…"
          value={ownKey}
          onChange={({ target }) => setOwnKey(target.value)}
        />
      )}
    </Form>
  );
}

export function Join(): ReactNode {
  const [user, setUser] = useState<{ name: string } | null>();
  const [error, setError] = useState<unknown>();
  useEffect(() => void fetchCurrentUser().then(setUser, setError), []);
  const check = useLinkCheck();

  if (!check || (user === undefined && !error)) return <Loading />;
  if (!user && check.problem) return <DeadLink title="This invite does not work" error={check.problem} />;
  if (!user)
    return <AuthCard title="Join this workspace">{error ? <InlineError error={error} /> : <JoinForm />}</AuthCard>;
  return (
    <AuthCard title={`You are already signed in as ${user.name}`}>
      {!check.problem && <p className="muted">The invite link was not used, so you can give it to someone else.</p>}
      <Button variant="primary" onClick={() => reloadApp()}>
        Continue to Wilco
      </Button>
    </AuthCard>
  );
}
