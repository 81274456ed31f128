import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { removeFromChannel } from '../../src/protocol/templates.ts';
import { untilNoHuddle } from '../huddles/support.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { expectAccessible } from './support/axe.ts';
import { describeInBrowser, PHONE, untilText } from './support/browser.ts';
import { button, sidebarLink } from './support/chat.ts';

const MICROPHONE = { permissions: ['microphone'] };

/** Attaches an analyser to the page's audio output, and records the microphone stream that the page gets. */
const AUDIO_PROBE = `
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
const untilParticipantIs = (page: Page, name: string, state: string) =>
  bar(page).getByRole('listitem').filter({ hasText: name }).getByRole('img', { name: state }).waitFor();

describeInBrowser(
  'huddles',
  ({ signIn }) => {
    const workspace = sharedWorkspace({ run: 'relay' });

    test('two people hear each other wherever they go in the app, until one mutes, loses access or leaves', async () => {
      const [{ ada }, bo] = [workspace, await workspace.addPerson('bo')];
      const { id } = await ada.client.createChannel('standup', { private: true, members: [bo.client.pubkey] });
      const [adaPage, boPage] = await Promise.all([
        signIn(ada, `/c/${id}`, MICROPHONE),
        signIn(bo, `/c/${id}`, { ...MICROPHONE, ...PHONE, colorScheme: 'dark' }),
      ]);
      await Promise.all([adaPage, boPage].map((page) => page.evaluate(AUDIO_PROBE)));
      await button(adaPage, 'Start a huddle').click();
      await button(boPage, 'Join the huddle with ada').waitFor();
      await button(boPage, 'Join the huddle with ada').click();
      await sidebarLink(adaPage, 'standup').getByRole('img', { name: 'huddle in progress' }).waitFor();
      await sidebarLink(adaPage, 'general').click();
      await Promise.all([
        untilBeep(adaPage),
        untilBeep(boPage),
        untilParticipantIs(adaPage, 'bo', 'speaking'),
        untilParticipantIs(boPage, 'ada', 'speaking'),
      ]);
      expect((await ada.run(['huddles'])).stdout).toMatch(/^#standup {2}for \d+ s {2}ada, bo\n$/);

      await button(adaPage, 'Mute').click();
      await untilParticipantIs(boPage, 'ada', 'muted');
      await untilSilence(boPage);
      await untilBeep(adaPage);
      await Promise.all([adaPage, boPage].map(expectAccessible));
      await button(adaPage, 'Unmute').click();
      await untilBeep(boPage);

      await ada.client.publish(removeFromChannel(id, bo.client.pubkey));
      await untilText(bar(boPage).getByRole('alert'), 'You were disconnected from the huddle: not a channel member');
      await button(adaPage, 'Leave').click();
      await untilNoHuddle({ wilco: ada.client });
      for (const page of [adaPage, boPage]) await expect.poll(() => page.evaluate('microphone.active')).toBe(false);
    });

    test('a person with no usable microphone is told why and starts no huddle; a huddle in a DM ends when the relay stops', async () => {
      const { ada } = workspace;
      await workspace.addPerson('cy');
      const page = await signIn(ada, '/dm/cy');
      const alert = bar(page).getByRole('alert');
      await button(page, 'Start a huddle').click();
      await untilText(alert, "Allow it in this site's settings");
      await expectAccessible(page);

      await page.context().grantPermissions(MICROPHONE.permissions);
      // One Chromium cannot be both with and without a microphone, or a secure address on loopback.
      const problems = {
        'No microphone was found': `navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('', 'NotFoundError'))`,
        'only on HTTPS and localhost': `Object.defineProperty(window, 'isSecureContext', { value: false, configurable: true })`,
      };
      for (const [message, script] of Object.entries(problems)) {
        await page.evaluate(`${script}; undefined`);
        await button(page, 'Try again').click();
        await untilText(alert, message);
      }
      expect(await ada.client.call('huddles.list', {})).toEqual([]);

      await page.reload();
      await button(page, 'Start a huddle').click();
      await untilParticipantIs(page, 'ada', 'speaking');
      await expect
        .poll(() => ada.client.call('huddles.list', {}))
        .toMatchObject([{ channelName: '@cy', members: ['ada'] }]);
      await workspace.relay.stop();
      await untilText(alert, 'The connection to the huddle was lost');
    });
  },
  ['--use-fake-device-for-media-stream', '--deny-permission-prompts'],
);
