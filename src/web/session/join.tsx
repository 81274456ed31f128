import { type ReactNode, useEffect, useState } from 'react';
import { WilcoError } from '../../protocol/errors.ts';
import { toHandle } from '../../protocol/handles.ts';
import { Key } from '../../protocol/keys.ts';
import { parseLink } from '../../protocol/links.ts';
import { profile } from '../../protocol/templates.ts';
import { Button } from '../ui/button.tsx';
import { Form, TextField } from '../ui/field.tsx';
import { InlineError, Loading } from '../ui/states.tsx';
import { clientFor } from '../workspace/session.ts';
import { Card } from './card.tsx';
import { currentHolder } from './holder.ts';
import { enter, keepKey, storedKey } from './stored-key.ts';

async function join(name: string, ownKey: string): Promise<void> {
  if (!name) throw new WilcoError('user_error', 'A handle needs at least one letter from a to z, or a digit.');
  const { code } = parseLink(location.href);
  const key = ownKey.trim() ? Key.parse(ownKey, 'That') : (storedKey() ?? Key.generate());
  // The key is kept before the link is used up for it.
  keepKey(key, { isNew: !ownKey.trim() });
  const wilco = clientFor(key);
  await wilco.call('links.claim', { code, name });
  await wilco.publish(profile((await wilco.call('me', {})).me.name));
  enter();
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
            Use a key that I have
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
  const [holder, setHolder] = useState<{ name: string } | null>();
  const [error, setError] = useState<unknown>();
  useEffect(() => void currentHolder().then(setHolder, setError), []);

  if (holder === undefined && !error) return <Loading />;
  if (!holder) return <Card title="Join this workspace">{error ? <InlineError error={error} /> : <JoinForm />}</Card>;
  return (
    <Card title={`You are in already, as ${holder.name}`}>
      <p className="muted">The link has not been used for that, so you can pass it on.</p>
      <Button variant="primary" onClick={() => enter()}>
        Go on to Wilco
      </Button>
    </Card>
  );
}
