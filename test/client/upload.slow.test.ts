import { expect, test } from 'vitest';
import { TcpProxy } from '../../drill/proxy.ts';
import { connect } from '../../src/client/index.ts';
import { sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import { postponeCopies } from '../support/repeats.ts';
import { testScope } from '../support/scope.ts';

test('an upload whose connection goes silent is sent again', async () => {
  const relay = await relayOn(sqlite);
  const proxy = await TcpProxy.start(relay.url, testScope);
  const wilco = connect({ url: proxy.url, key: relay.ada.key.exportNsec() });
  postponeCopies({ growth: 30 });
  let copies = 0;
  const send = async (url, request) => {
    if (++copies === 1) proxy.blackHole();
    else proxy.heal('never');
    return fetch(url, request);
  };
  expect(await wilco.upload(new File(['+1'], 'patch'), { send })).toMatchObject({ size: 2 });
  expect(copies).toBe(2);
});
