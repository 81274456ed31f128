import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { Readiness } from '../../src/relay/health/readiness.ts';
import { addScripted } from '../agents/scripted.ts';
import { until } from '../support/until.ts';
import { idsOf, nip98, say, signed, Wire } from '../support/wire.ts';
import { sharedWorkspace, untilDelivery } from '../support/workspace.ts';

const workspace = sharedWorkspace({ env: { WILCO_ATTEMPTS: '1' } });

test('a stopping relay finishes its requests, answers every event, and notifies its sockets', async () => {
  const { ada, relay, url } = workspace;
  const signer = { key: ada.home.key('identity') };
  const general = (await ada.client.channel('general')).id;
  const wire = await Wire.as(url, signer);
  const slow = signed(signer, say(general, 'slow'));
  const body = JSON.stringify(slow);
  const headers = { authorization: nip98(signer, `${url}/events`, body), expect: '100-continue' };
  const posting = request(`${url}/events`, { method: 'POST', headers });
  await once(posting, 'continue');

  const burst = Array.from({ length: 20 }, (_, index) => signed(signer, say(general, `burst ${index}`)));
  for (const event of burst) wire.socket.send(JSON.stringify(['EVENT', event]));
  const stopped = relay.stop();
  const isListening = () =>
    fetch(`${url}/ready`).then(
      ({ ok }) => ok,
      () => false,
    );
  await until('it takes no new request', isListening, (seen) => !seen);
  const late = signed(signer, say(general, 'late'));
  expect(await wire.submit(late)).toMatchObject({ ok: false, text: 'error: the relay is shutting down' });
  const [response] = await once(posting.end(body), 'response');
  expect(await json(response)).toMatchObject({ accepted: true });

  expect(await wire.closed).toBe(1001);
  expect(wire.frames.at(-1)).toEqual(['NOTICE', 'error: the relay is shutting down']);
  await stopped;
  expect(await relay.process.exited).toBe(0);
  await relay.start();
  const replies = burst.map(({ id }) => wire.frames.find((frame) => frame[0] === 'OK' && frame[1] === id));
  expect(replies).not.toContain(undefined);
  const stored = await (await Wire.as(url, signer)).query({ ids: idsOf([...burst, slow, late]) });
  expect(idsOf(stored).sort()).toEqual([slow.id, ...replies.flatMap(([, id, ok]) => (ok ? id : []))].sort());
});

test('a node that is closing is not ready', async () => {
  expect(await new Readiness({ isClosing: true }).findProblem()).toBe('closing');
});

test('a relay that restarts interrupts no turn', async () => {
  const { ada, relay } = workspace;
  const steady = await addScripted(ada, 'steady', [[{ wait: 'go' }, { say: 'done' }]], { type: 'exec' });
  const { id } = await ada.client.send('general', '@steady work');
  await steady.turn(1);
  await relay.stop();
  steady.open('go');
  await relay.start();
  expect(await untilDelivery(ada.client, id, { state: 'answered' })).toMatchObject({ attempt: 1 });
  expect(steady.turns).toHaveLength(1);
});

test('the turns that `wilco down` interrupts use no attempt', async () => {
  const { ada, relay, host } = workspace;
  const types = ['acp', 'exec'] as const;
  const script = [[{ wait: 'never' }], [{ say: 'done' }]];
  const agents = await Promise.all(types.map((type) => addScripted(ada, type, script, { type })));
  const asks = await Promise.all(types.map((type) => ada.client.send('general', `@${type} work`)));
  await Promise.all(agents.map((agent) => agent.turn(1)));
  expect(await ada.wilco('down')).toEqual({ ended: ['host', 'relay'] });

  await relay.start();
  for (const { id } of asks) await untilDelivery(ada.client, id, { state: 'held', reason: 'offline' });
  await host.start();
  for (const { id } of asks) await untilDelivery(ada.client, id, { state: 'answered', attempt: 2 });
});
