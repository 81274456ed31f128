import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { TIME_HEADER } from '../../src/protocol/http.ts';
import { HOUR } from '../../src/protocol/time.ts';
import { Schnorr } from '../../src/relay/auth/schnorr.ts';
import { UnitOfWork } from '../../src/store/unit-of-work.ts';
import { sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import { postponeCopies } from '../support/repeats.ts';
import { testScope } from '../support/scope.ts';

/** A client behind a load balancer, whose next replies are `changes`: a skew of the time, and perhaps another status. */
async function connectThroughBalancer(changes: Array<{ skew: number; status?: number }>) {
  postponeCopies();
  const relay = await relayOn(sqlite);
  const statuses: unknown[] = [];
  const balancer = createServer((request, response) => {
    const upstream = forward(relay.url + request.url, { method: 'POST', headers: request.headers }, (reply) => {
      statuses.push(reply.statusCode);
      const { skew = 0, status = reply.statusCode as number } = changes.shift() ?? {};
      reply.pipe(response.writeHead(status, { ...reply.headers, [TIME_HEADER]: Date.now() + skew }));
    });
    request.pipe(upstream);
  });
  await once(balancer.listen(0, '127.0.0.1'), 'listening');
  testScope.atEnd(() => balancer.close().closeAllConnections());
  const url = `http://127.0.0.1:${(balancer.address() as AddressInfo).port}`;
  return { wilco: connect({ url, key: relay.ada.key.exportNsec() }), statuses };
}

test('a call succeeds though the nodes that it reaches disagree about the time for a while', async () => {
  const { wilco, statuses } = await connectThroughBalancer([{ skew: HOUR }, { skew: -HOUR }, { skew: HOUR }]);
  await wilco.call('me', {});
  expect(await wilco.call('me', {})).toMatchObject({ me: { name: 'ada' } });
  expect(statuses).toEqual([200, 401, 401, 401, 200]);
});

test('a call that may have been carried out is not repeated because the clock has jumped', async () => {
  const { wilco, statuses } = await connectThroughBalancer([{ skew: HOUR, status: 504 }]);
  await expect(wilco.call('links.invite', {})).rejects.toThrow('HTTP 504');
  expect(statuses).toEqual([200]);
});

test('a message is sent again if the clock that refused it was corrected before the reply', async () => {
  const { ada } = await relayOn(sqlite);
  const { begin } = UnitOfWork.prototype;
  const { id: channel } = await ada.wilco.channel('general');
  let hasJumped = false;
  const { verify } = Schnorr.prototype;
  const spies = [vi.spyOn(UnitOfWork.prototype, 'begin'), vi.spyOn(Schnorr.prototype, 'verify')];
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
  });
  spies[1].mockImplementation(function (this: Schnorr, event) {
    if (event.content === 'crossing' && !hasJumped)
      spies[0].mockImplementationOnce(function (this: UnitOfWork, state) {
        hasJumped = true;
        begin.call(this, { ...state, now: state.now + HOUR });
      });
    return verify.call(this, event);
  });
  await ada.wilco.send(channel, 'crossing');
  const { messages } = await ada.wilco.call('messages.list', { channel });
  expect([hasJumped, messages.map(({ text }) => text)]).toEqual([true, ['crossing']]);
});
