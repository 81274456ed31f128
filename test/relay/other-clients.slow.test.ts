// Unmodified Nostr libraries, against real processes and a real hosted agent.
import NDK, { NDKEvent, NDKPrivateKeySigner, NDKRelayAuthPolicies } from '@nostr-dev-kit/ndk';
import { loadGroup } from 'nostr-tools/nip29';
import { SimplePool, useWebSocketImplementation } from 'nostr-tools/pool';
import { finalizeEvent } from 'nostr-tools/pure';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { socketUrl } from '../../src/protocol/links.ts';
import { addEcho } from '../cli/agents.ts';
import { until } from '../support/until.ts';
import { tagOf } from '../support/wire.ts';
import { sharedWorkspace } from '../support/workspace.ts';

const workspace = sharedWorkspace();
let echo: string;

beforeAll(async () => {
  // Node 20 has no WebSocket of its own.
  vi.stubGlobal('WebSocket', WebSocket);
  useWebSocketImplementation(WebSocket);
  echo = (await addEcho(workspace.ada, 'echo', '--respond-to', 'anyone')).pubkey;
});

const keyOf = async (name: string) => (await workspace.addPerson(name)).home.key('identity');

test('nostr-tools signs in, loads a group, mentions an agent and reads its answer', async () => {
  const [key, url, pool] = [await keyOf('bo'), socketUrl(workspace.url), new SimplePool()];
  onTestFinished(() => pool.destroy());
  const sign = async (template) => finalizeEvent(template, key.exportBytes());

  const channels = [];
  await new Promise((onclose) =>
    pool.subscribeEose([url], { kinds: [39000] }, { onauth: sign, onevent: (it) => channels.push(it), onclose }),
  );
  const id = tagOf(channels[0], 'd');
  const group = await loadGroup({ pool, groupReference: { host: url, id } });
  expect(group.metadata).toMatchObject({ id, name: 'general' });
  expect(group.admins).toMatchObject([{ pubkey: workspace.ada.client.pubkey, label: 'owner' }]);
  expect(group.members.map(({ pubkey }) => pubkey)).toEqual(expect.arrayContaining([key.pubkey, echo]));

  const answer = new Promise((onevent) => pool.subscribe([url], { kinds: [9], '#p': [key.pubkey] }, { onevent }));
  const ask = await sign({
    kind: 9,
    tags: [
      ['h', id],
      ['p', echo],
    ],
    content: 'ping',
    created_at: Math.floor(Date.now() / 1000),
  });
  await Promise.all(pool.publish([url], ask));
  expect(await answer).toMatchObject({
    pubkey: echo,
    content: 're: ping',
    tags: expect.arrayContaining([['e', ask.id, '', 'reply']]),
  });
});

test('NDK signs in, lists channels, mentions an agent and reads its answer', async () => {
  const key = await keyOf('cy');
  const ndk = new NDK({
    explicitRelayUrls: [socketUrl(workspace.url)],
    signer: new NDKPrivateKeySigner(key.exportBytes()),
    enableOutboxModel: false,
    autoConnectUserRelays: false,
  });
  ndk.relayAuthDefaultPolicy = NDKRelayAuthPolicies.signIn({ ndk });
  onTestFinished(() => {
    for (const relay of ndk.pool.relays.values()) relay.disconnect();
  });
  const signedIn = new Promise((resolve) => ndk.pool.once('relay:authed', resolve));
  await ndk.connect();
  await signedIn;

  const [general] = await ndk.fetchEvents({ kinds: [39000] });
  expect(general.tagValue('name')).toBe('general');
  const ask = new NDKEvent(ndk, { kind: 9, tags: [['h', general.dTag]], content: '@echo ping' });
  await ask.publish();
  const answers = [];
  const subscription = ndk.subscribe({ kinds: [9], '#e': [ask.id] }, { onEvent: (it) => answers.push(it) });
  expect(await until('it is answered', () => answers[0])).toMatchObject({ pubkey: echo, content: 're: echo ping' });
  subscription.stop();
  expect([...ndk.pool.relays.keys()]).toEqual([`${socketUrl(workspace.url)}/`]);
});
