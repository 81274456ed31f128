// What an operation's traits and an error's reason do, in a running relay.
import { expect, onTestFinished, test } from 'vitest';
import { Transport } from '../../src/client/transport.ts';
import { Wilco } from '../../src/client/wilco.ts';
import { AGENT_HEADER, TURN_HEADER } from '../../src/protocol/host-operations.ts';
import { operations } from '../../src/protocol/operations/index.ts';
import { sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';

test('an internal operation is served, and left out of OpenAPI', async () => {
  const { url, ada } = await relayOn(sqlite);
  const paths = async () => Object.keys((await (await fetch(`${url}/api/v1/openapi.json`)).json()).paths);
  expect(await paths()).toContain('/api/v1/who');

  operations.who.visibility = 'internal';
  onTestFinished(() => {
    operations.who.visibility = 'public';
  });
  expect(await paths()).not.toContain('/api/v1/who');
  expect(await ada.wilco.call('who', {})).toMatchObject([{ name: 'ada' }]);
});

test("a turn cannot download a file that the turn's origin may not read", async () => {
  const relay = await relayOn(sqlite);
  const [{ wilco }, bo, host] = [relay.ada, await relay.person('bo'), await createManualHost(relay)];
  const scout = await host.place('scout', { respondTo: 'anyone' });
  const secret = await wilco.createChannel('secret', { private: true, members: [scout.pubkey] });
  const [hidden, shared] = await Promise.all(['hidden', 'shared'].map((text) => wilco.upload(new File([text], text))));
  await wilco.send(secret.id, 'for us', { files: [hidden] });
  await bo.wilco.send('general', '@scout read me the file');
  await wilco.send('general', 'for all', { files: [shared] });

  const headers = { [AGENT_HEADER]: scout.pubkey, [TURN_HEADER]: (await host.take()).delivery };
  const inTurn = new Wilco(new Transport({ url: relay.url, key: host.key }), host.key, headers);
  await expect(inTurn.download(hidden)).rejects.toMatchObject({ code: 'not_found' });
  expect(await (await inTurn.download(shared)).text()).toBe('shared');
  expect(await (await scout.download(hidden)).text()).toBe('hidden');
});

test('an error that code reacts to has a reason', async () => {
  const relay = await relayOn(sqlite);
  const [stranger, bo, fizz] = [relay.actor('stranger'), await relay.person('bo'), await relay.outsideAgent('fizz')];
  const reasonOf = (call) => call.catch(({ reason }) => reason);
  expect(await reasonOf(stranger.wilco.call('who', {}))).toBe('not_a_member');
  expect(await reasonOf(stranger.wilco.call('links.claim', { code: 'none' }))).toBe('invite_invalid');
  expect(await reasonOf(fizz.wilco.send(`@${bo.name}`, 'psst'))).toBe('dm_rule');
  expect(await reasonOf(bo.wilco.call('workflows.draft', { channel: 'general', source: 'name: [' }))).toBe(
    'invalid_workflow',
  );
});
