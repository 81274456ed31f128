import { beforeAll, expect, test } from 'vitest';
import { postAsk } from '../../src/client/ask.ts';
import { sqlite } from '../support/engines.ts';
import { relayOn, type TestRelay } from '../support/relay.ts';
import { suiteScope } from '../support/scope.ts';

const scope = suiteScope();
let relay: TestRelay;

beforeAll(async () => {
  relay = await relayOn(sqlite, { scope });
  await relay.outsideAgent('sam');
  await relay.person('sam-ortiz');
});

test.each([
  ['@sam.ortiz hello', [], '@sam-ortiz'],
  ["@Sam.Ortiz's idea.", [], '@sam-ortiz'],
  ['@sam_ortiz', [], '@sam-ortiz'],
  ['@sam\u2011ortiz', [], '@sam-ortiz'],
  ['@sam.Thanks', [], '@sam'],
  ['@Sam Ortiz, hello', ['sam'], '@sam-ortiz'],
  ['Ask @sam. Ortiz is away', ['sam'], undefined],
  ["@sam's idea, @sam...well", ['sam'], undefined],
  ['Ask @sam-ortiz.', ['sam-ortiz'], undefined],
  ['sam.ortiz@sam.com', [], undefined],
])('%j reaches %j, and suggests %s', async (text, reached, suggested) => {
  const { recipients, warnings } = await relay.ada.wilco.call('draft', { channel: 'general', text });
  expect(recipients.map(({ name }) => name)).toEqual(reached);
  expect(warnings).toEqual(suggested ? [expect.stringContaining(`Did you mean ${suggested}?`)] : []);
});

test('an ask in a DM gets no mention, however the DM is chosen', async () => {
  const { wilco } = relay.ada;
  const ask = async (text: string, options: { replyTo?: string; channel?: string }) => {
    const { id } = await postAsk(wilco, 'sam', text, options);
    expect((await wilco.call('deliveries', { id })).deliveries).toMatchObject([{ to: 'sam' }]);
    return wilco.call('messages.get', { id });
  };
  const { id, channel } = await ask('one', {});
  expect((await ask('two', { replyTo: id })).text).toBe('two');
  expect((await ask('three', { channel })).text).toBe('three');
  expect((await ask('tell @sam.ortiz', { channel: 'general' })).text).toBe('@sam tell @sam.ortiz');
});
