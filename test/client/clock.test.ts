import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, test } from 'vitest';
import { connect } from '../../src/client/index.ts';
import { TIME_HEADER } from '../../src/protocol/http.ts';
import { HOUR } from '../../src/protocol/time.ts';
import { sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import { testScope } from '../support/scope.ts';

test('a call succeeds though the nodes that it reaches disagree about the time for a while', async () => {
  const relay = await relayOn(sqlite);
  const skews = [HOUR, -HOUR, HOUR];
  const statuses: unknown[] = [];
  const balancer = createServer((request, response) => {
    const upstream = forward(relay.url + request.url, { method: 'POST', headers: request.headers }, (reply) => {
      statuses.push(reply.statusCode);
      const headers = { ...reply.headers, [TIME_HEADER]: Date.now() + (skews.shift() ?? 0) };
      reply.pipe(response.writeHead(reply.statusCode as number, headers));
    });
    request.pipe(upstream);
  });
  await once(balancer.listen(0, '127.0.0.1'), 'listening');
  testScope.atEnd(() => balancer.close().closeAllConnections());
  const url = `http://127.0.0.1:${(balancer.address() as AddressInfo).port}`;
  const wilco = connect({ url, key: relay.ada.key.exportNsec() });

  await wilco.call('me', {});
  expect(await wilco.call('me', {})).toMatchObject({ me: { name: 'ada' } });
  expect(statuses).toEqual([200, 401, 401, 401, 200]);
});
