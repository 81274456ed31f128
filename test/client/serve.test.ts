import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { Work } from '../../src/client/index.ts';
import { editChannel } from '../../src/protocol/templates.ts';
import { sqlite } from '../support/engines.ts';
import { Running } from '../support/processes.ts';
import { ROOT } from '../support/programs.ts';
import type { Actor } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { sharedRelay, Wire } from '../support/wire.ts';
import { threadOf, untilDelivery } from '../support/workspace.ts';

const relay = sharedRelay(sqlite);

/** Serves as this agent until the test ends. Returns the list of reported errors. */
function serve({ wilco }: Actor, work: Work) {
  const [stop, errors] = [new AbortController(), []];
  const serving = wilco.serve(work, { signal: stop.signal, onError: (error) => errors.push(error.message) });
  onTestFinished(() => {
    stop.abort();
    return serving;
  });
  return errors;
}

function deferred() {
  let resolveWith: (text: string) => void;
  const promise = new Promise<string>((resolve) => {
    resolveWith = resolve;
  });
  return { resolveWith, promise };
}

const send = async (text: string, channel = 'general', from = relay.ada) => (await from.wilco.send(channel, text)).id;
const reaches = (id: string, state: string, reader = relay.ada) => untilDelivery(reader.wilco, id, { state });
const answerTo = async (id: string, reader = relay.ada) =>
  reader.wilco.call('messages.get', { id: (await reaches(id, 'answered', reader)).answer });

test('the example bot is short, and answers an ask from before it started', async () => {
  const { key, authTag } = await relay.outsideAgent('counter');
  const id = await send('@counter one two three');
  const script = join(ROOT, 'examples/bot.js');
  const env = {
    WILCO_RELAY_URL: relay.url,
    WILCO_PRIVATE_KEY: key.exportNsec(),
    WILCO_AUTH_TAG: JSON.stringify(authTag),
  };
  const bot = new Running(process.execPath, [script], { env, cwd: ROOT });
  onTestFinished(() => bot.end('SIGKILL'));
  expect((await answerTo(id)).text).toBe('That is 3 words, ada.');
  expect(readFileSync(script, 'utf8').split('\n').length).toBeLessThan(30);
});

test('a delivery shows progress while the work runs, and its answer survives a restart of the relay', async () => {
  const { resolveWith, promise } = deferred();
  let runs = 0;
  serve(await relay.outsideAgent('slow'), () => ++runs && promise);
  const id = await send('@slow think');
  const { progressAt } = (await reaches(id, 'working')).circumstances;
  await until(
    'it shows more progress',
    async () => (await reaches(id, 'working')).circumstances.progressAt > progressAt,
  );
  await relay.restart(async () => resolveWith('thought'));
  expect((await answerTo(id)).text).toBe('thought');
  expect(runs).toBe(1);
});

test('a bot that mentions other agents is given their results, and then answers', async () => {
  const [lead, helper, mute] = await Promise.all(['lead', 'helper', 'mute'].map((name) => relay.outsideAgent(name)));
  serve(helper, () => '42');
  serve(mute, () => null);
  const summary = (results) =>
    results
      .map(({ from, state, text }) => `${from} ${state} ${text}`)
      .sort()
      .join(', ');
  serve(lead, (_, results) => (results.length > 0 ? summary(results) : '@helper @mute what is it?'));
  expect((await answerTo(await send('@lead find out'))).text).toBe('helper answered 42, mute acked null');
  expect((await lead.wilco.call('inbox', {})).deliveries).toEqual([]);
});

test('a bot that ignores results replies once, and finishes', async () => {
  const [parrot, polly] = await Promise.all(['parrot', 'polly'].map((name) => relay.outsideAgent(name)));
  serve(polly, () => 'hello');
  serve(parrot, () => 'greetings, @polly');
  const id = await send('@parrot speak');
  await reaches(id, 'acked');
  const posted = (await threadOf(relay.ada.wilco, id)).filter(({ notice }) => !notice);
  expect(posted.map(({ from }) => from)).toEqual(['ada', 'parrot', 'polly']);
  await until('its inbox is empty', async () => (await parrot.wilco.call('inbox', {})).deliveries.length === 0);
});

test('a DM from a non-owner shows no typing indicator, and answered in a Solo chat', async () => {
  const [bo, { resolveWith, promise }] = [await relay.person('bo'), deferred()];
  const errors = serve(await relay.outsideAgent('shy'), () => promise);
  const typing = await (await Wire.as(relay.url, relay.ada)).subscribe({ kinds: [20002] });
  const id = await send('psst', '@shy', bo);
  await reaches(id, 'working', bo);
  resolveWith('aloud');
  const solo = await relay.ada.wilco.channel((await answerTo(id, bo)).channel);
  expect([solo.type, solo.members.toSorted()]).toEqual(['solo', ['ada', 'bo', 'shy']]);
  expect([errors, typing.events()]).toEqual([[], []]);
});

test('a refused or cancelled answer does not end the service', async () => {
  const [refused, cancelled, bot] = [deferred(), deferred(), await relay.outsideAgent('steady')];
  const answers = [refused.promise, cancelled.promise, 'still here'];
  const errors = serve(bot, () => answers.shift());
  const room = await relay.ada.wilco.createChannel('closing', { members: [bot.pubkey] });
  const first = await send('@steady one', room.id);
  await reaches(first, 'working');
  await relay.ada.wilco.publish(editChannel(room.id, { archived: 'true' }));
  refused.resolveWith('too late');
  expect((await reaches(first, 'failed')).reason).toBe('publish_refused');

  const second = await send('@steady two');
  await reaches(second, 'working');
  await relay.ada.wilco.call('cancel', { id: second });
  cancelled.resolveWith('unwanted');
  expect((await answerTo(await send('@steady three'))).text).toBe('still here');
  expect(new Set(errors)).toEqual(new Set(['channel is archived']));
});
