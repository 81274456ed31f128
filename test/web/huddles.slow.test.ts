import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { removeFromChannel } from '../../src/protocol/templates.ts';
import { untilNoHuddle } from '../huddles/support.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, PHONE, untilText } from './support/browser.ts';
import { button, itemOf } from './support/chat.ts';

const MICROPHONE = { permissions: ['microphone'] };

/** Puts an analyser beside the loudspeaker, and keeps the microphones that the page is given. */
const EAR = `
  const { connect } = AudioNode.prototype;
  AudioNode.prototype.connect = function (to) {
    if (to instanceof AudioDestinationNode) {
      if (window.ear?.context !== to.context) window.ear = new AnalyserNode(to.context, { fftSize: 32768, smoothingTimeConstant: 0 });
      connect.call(this, ear);
    }
    return connect.apply(this, arguments);
  };
  const { getUserMedia } = MediaDevices.prototype;
  MediaDevices.prototype.getUserMedia = async function (wanted) {
    return (window.microphone = await getUserMedia.call(this, wanted));
  };
  window.listen = () => {
    const [wave, spectrum] = [new Float32Array(ear.fftSize), new Float32Array(ear.frequencyBinCount)];
    ear.getFloatTimeDomainData(wave);
    ear.getFloatFrequencyData(spectrum);
    const pitch = (spectrum.indexOf(Math.max(...spectrum)) * ear.context.sampleRate) / ear.fftSize;
    return { peak: Math.max(...wave), pitch, at: ear.context.currentTime };
  };
  undefined`;

/** The last 0.68 s that the page has played. */
const listen = (page: Page) => page.evaluate<{ peak: number; pitch: number; at: number }>('listen()');

/** Chromium's fake microphone beeps at 400 Hz, twice a second. */
const untilBeep = (page: Page) =>
  until(
    'a beep is played',
    () => listen(page),
    ({ peak, pitch }) => peak > 0.05 && Math.abs(pitch - 400) < 50,
  );

/** For 2 s by the page's own audio clock, in which several beeps would have come. */
async function untilSilence(page: Page) {
  let { at: lastSound } = await listen(page);
  await until('nothing is played', async () => {
    const { peak, at } = await listen(page);
    if (peak > 0.001) lastSound = at;
    return at - lastSound > 2;
  });
}

const bar = (page: Page) => page.getByRole('region', { name: 'Huddle' });
const shown = (page: Page, name: string, state: string) =>
  bar(page).getByRole('listitem').filter({ hasText: name }).getByRole('img', { name: state }).waitFor();

describeInBrowser(
  'huddles',
  ({ signIn }) => {
    const workspace = sharedWorkspace({ run: 'relay' });

    test('two people hear each other wherever they go in the app, until one mutes, loses access or leaves', async () => {
      const [{ ada }, bo] = [workspace, await workspace.addPerson('bo')];
      const { id } = await ada.client.createChannel('standup', { private: true, members: [bo.client.pubkey] });
      const [hers, his] = await Promise.all([
        signIn(ada, `/c/${id}`, MICROPHONE),
        signIn(bo, `/c/${id}`, { ...MICROPHONE, ...PHONE, colorScheme: 'dark' }),
      ]);
      await Promise.all([hers, his].map((page) => page.evaluate(EAR)));
      await button(hers, 'Start a huddle').click();
      await button(his, 'Join the huddle with ada').waitFor();
      await button(his, 'Join the huddle with ada').click();
      await itemOf(hers, 'standup').getByRole('img', { name: 'huddle going on' }).waitFor();
      await itemOf(hers, 'general').click();
      await Promise.all([
        untilBeep(hers),
        untilBeep(his),
        shown(hers, 'bo', 'speaking'),
        shown(his, 'ada', 'speaking'),
      ]);
      expect((await ada.run(['huddles'])).stdout).toMatch(/^#standup {2}for \d+ s {2}ada, bo\n$/);

      await button(hers, 'Mute').click();
      await shown(his, 'ada', 'muted');
      await untilSilence(his);
      await untilBeep(hers);
      await Promise.all([hers, his].map(expectAccessible));
      await button(hers, 'Unmute').click();
      await untilBeep(his);

      await ada.client.publish(removeFromChannel(id, bo.client.pubkey));
      await untilText(bar(his).getByRole('alert'), 'You are out of the huddle: not a channel member');
      await button(hers, 'Leave').click();
      await untilNoHuddle({ wilco: ada.client });
      for (const page of [hers, his]) await expect.poll(() => page.evaluate('microphone.active')).toBe(false);
    });

    test('whoever cannot speak is told why, and starts no huddle; then a DM has one, until the relay goes', async () => {
      const { ada } = workspace;
      await workspace.addPerson('cy');
      const page = await signIn(ada, '/dm/cy');
      const alert = bar(page).getByRole('alert');
      await button(page, 'Start a huddle').click();
      await untilText(alert, "Allow it in this site's settings");
      await expectAccessible(page);

      await page.context().grantPermissions(MICROPHONE.permissions);
      // One Chromium cannot be both with and without a microphone, or a secure address on loopback.
      const lacks = {
        'No microphone was found': `navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('', 'NotFoundError'))`,
        'only to HTTPS and localhost': `Object.defineProperty(window, 'isSecureContext', { value: false, configurable: true })`,
      };
      for (const [words, script] of Object.entries(lacks)) {
        await page.evaluate(`${script}; undefined`);
        await button(page, 'Try again').click();
        await untilText(alert, words);
      }
      expect(await ada.client.call('huddles.list', {})).toEqual([]);

      await page.reload();
      await button(page, 'Start a huddle').click();
      await shown(page, 'ada', 'speaking');
      await expect
        .poll(() => ada.client.call('huddles.list', {}))
        .toMatchObject([{ channelName: '@cy', members: ['ada'] }]);
      await workspace.relay.stop();
      await untilText(alert, 'The connection to the huddle was lost');
    });
  },
  ['--use-fake-device-for-media-stream', '--deny-permission-prompts'],
);
