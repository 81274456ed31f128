import { expect, test, vi } from 'vitest';
import { Schnorr } from '../../src/relay/auth/schnorr.ts';
import { sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import { rotate } from './support.ts';

test('a message that crosses a rotation is refused for its replaced key, so that its sender knows to sign again', async () => {
  const relay = await relayOn(sqlite);
  const { verify } = Schnorr.prototype;
  const spy = vi.spyOn(Schnorr.prototype, 'verify').mockImplementation(async function (this: Schnorr, event) {
    if (event.content === 'crossing') await rotate(relay, relay.ada);
    return verify.call(this, event);
  });
  const sending = relay.ada.wilco.send('general', 'crossing').finally(() => spy.mockRestore());
  await expect(sending).rejects.toMatchObject({ reason: 'replaced' });
});
