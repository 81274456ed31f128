import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { classifyAddress, findUrlError } from '../../src/notify/addresses.ts';
import { sendPush } from '../../src/notify/send.ts';
import { newSigningSecret } from '../../src/notify/webhook.ts';
import type { NotifierKind, Push } from '../../src/protocol/notifiers.ts';
import { startReceiver } from '../support/receiver.ts';

const text = '<!channel> <@U123> @everyone\r\nActions: x [click](https://example.com) & é';
const link = 'https://chat.example.com/m/ab';
const push: Push = { id: 'p1', type: 'escalation', line: 'A message for @scout is stuck', link, count: 1, text };

async function sent(kind: NotifierKind, secret: string | null = null) {
  const { url, requests } = await startReceiver();
  await sendPush({ kind, url: `${url}/topic`, secret, allowPrivate: true }, push);
  return requests[0];
}

test('ntfy gets the text in the body alone, the link to click, and the token', async () => {
  const { headers, body, path } = await sent('ntfy', 'tk_1');
  expect([path, body]).toEqual(['/topic', `${push.line}\n“${text}”\n${link}`]);
  expect(headers).toMatchObject({ click: link, authorization: 'Bearer tk_1', priority: 'high' });
  expect(headers.actions).toBeUndefined();
});

test('quoted text pings nobody in Slack', async () => {
  const message = JSON.parse((await sent('slack')).body);
  expect(message.text).not.toMatch(/<|@\w/);
  expect(message.text.split('\n')).toEqual([expect.any(String), expect.stringMatching(/^> &lt;!channel&gt;/), link]);
  expect(message.link_names).toBe(false);
});

test('quoted text pings nobody in Discord, and masks no link', async () => {
  const message = JSON.parse((await sent('discord')).body);
  expect(message.allowed_mentions).toEqual({ parse: [] });
  expect(message.content).not.toMatch(/@\w/);
  expect(message.content).toContain('\\[click\\]');
});

test('a generic webhook is signed as Standard Webhooks specifies', async () => {
  const secret = newSigningSecret();
  const { headers, body } = await sent('webhook', secret);
  const mac = createHmac('sha256', Buffer.from(secret.replace('whsec_', ''), 'base64'));
  mac.update(`${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`);
  expect(headers['webhook-signature']).toBe(`v1,${mac.digest('base64')}`);
  expect(JSON.parse(body)).toEqual(push);
});

test.each(['127.0.0.1', 'localhost'])('%s is refused when connecting, unless it is allowed', async (host) => {
  const { port, requests } = await startReceiver();
  const target = { kind: 'slack' as const, url: `http://${host}:${port}/secret-path`, secret: null };
  const error = await sendPush({ ...target, allowPrivate: false }, push).catch((thrown) => thrown);
  expect(error.message).toContain(`wilco notify allow http://${host}:${port}\``);
  expect(requests).toEqual([]);
  await sendPush({ ...target, allowPrivate: true }, push);
  expect(requests).toHaveLength(1);
});

test('a receiver that switches protocols fails the push, and does not hang it', async () => {
  const { url, reply } = await startReceiver();
  Object.assign(reply, { status: 101, headers: { connection: 'upgrade', upgrade: 'websocket' } });
  await expect(sendPush({ kind: 'slack', url, secret: null, allowPrivate: true }, push)).rejects.toThrow(
    /no HTTP reply/,
  );
}, 5000);

test('a redirect is not followed, and the error keeps the path secret', async () => {
  const [first, second] = [await startReceiver(), await startReceiver()];
  Object.assign(first.reply, { status: 307, headers: { location: second.url } });
  await expect(
    sendPush({ kind: 'slack', url: `${first.url}/key`, secret: null, allowPrivate: true }, push),
  ).rejects.toThrow(`${first.url} answered with HTTP 307, a redirect`);
  expect(second.requests).toEqual([]);
});

test.each([
  ['public', '8.8.8.8 172.32.0.1 2606:4700::1111 ::ffff:8.8.8.8'],
  ['private', '127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 ::1 fc00::1 ::ffff:10.0.0.1'],
  ['special', '0.0.0.0 169.254.0.1 224.0.0.1 255.255.255.255 :: fe80::1 ff02::1 64:ff9b::a00:1 2002:a00:1:: ::a00:1'],
])('these addresses are %s: %s', (addressClass, addresses) => {
  expect(addresses.split(' ').filter((address) => classifyAddress(address) !== addressClass)).toEqual([]);
});

test('other spellings of a loopback address are refused, and a link-local one cannot be allowed', () => {
  for (const host of ['2130706433', '0x7f.1', '127.1', '[::ffff:7f00:1]'])
    expect(findUrlError(new URL(`http://${host}/`), false)?.message).toMatch(/private or loopback/);
  expect(findUrlError(new URL('http://169.254.0.1/'), true)?.message).toMatch(/no notifier may use/);
});
