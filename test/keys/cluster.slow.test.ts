import { expect, test } from 'vitest';
import { startNode } from '../cluster/support.ts';
import { postgresql } from '../support/engines.ts';
import { describeWith, postgres } from '../support/needs.ts';
import { relayOn } from '../support/relay.ts';
import { post, Wire } from '../support/wire.ts';
import { addRecovery, recover, rotate } from './support.ts';

describeWith(postgres, 'a change of key on one node', () => {
  test("ends the old key's sockets and bearer tokens on every node at once", async () => {
    const relay = await relayOn(postgresql);
    const urls = [relay.url, (await startNode(relay)).url, (await startNode(relay)).url];
    const code = await addRecovery(relay, relay.ada);
    const thief = await rotate(relay, relay.ada, urls[1]);
    await addRecovery(relay, thief);
    const wires = await Promise.all(urls.map((url) => Wire.as(url, thief)));
    const subscriptions = await Promise.all(wires.map((wire) => wire.subscribe({ kinds: [9] })));
    const bearer = { authorization: `Bearer ${(await thief.wilco.call('token', {})).token}` };

    const ada = await recover(relay, code, urls[2]);
    for (const url of urls) {
      for (const headers of [{}, bearer])
        expect((await post(`${url}/api/v1/me`, thief, {}, headers)).body.reason).toBe('replaced');
      expect((await post(`${url}/api/v1/me`, ada, {})).body.me).toMatchObject({ name: 'ada', role: 'owner' });
    }
    await ada.wilco.send('general', 'a secret');
    expect(await Promise.all(wires.map(({ closed }) => closed))).toEqual([1008, 1008, 1008]);
    expect(subscriptions.flatMap(({ events }) => events())).toEqual([]);
  });
});
