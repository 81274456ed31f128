// Links as people paste them, and links that no longer work.
import { describe, expect, test } from 'vitest';
import { joinWorkspace } from '../../src/admin/join.ts';
import { createSignInLink, openSignInLink } from '../../src/client/sign-in.ts';
import { Home } from '../../src/home/home.ts';
import { limits } from '../../src/protocol/limits.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { removeFromRelay } from '../../src/protocol/templates.ts';
import { sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';
import { scratchDir } from '../support/scope.ts';

const withWrongEnd = (text: string) => text.slice(0, -1) + (text.endsWith('0') ? '1' : '0');

describe('a pasted link', () => {
  const [url, code, secret] = ['https://chat.example.com', 'c0de'.repeat(8), 'ab12'.repeat(16)];
  const link = `${url}/sign-in/${code}#${secret}`;

  test.each([
    `"${link}"`,
    `'${link}'`,
    `“${link}”`,
    `<${link}>`,
    `\`${link}\``,
    `(${link}).`,
    `${link}.`,
    `\ufeff ${link}\u200b\r\n`,
    `Sign in: ${link}`,
    `${link.slice(0, 50)}\n  ${link.slice(50)}`,
    `${link}%22%3E%20`,
    `${link}%E2%80%9D.`,
    link.replace('#', '%23'),
    link.replace('#', '/?utm_source=mail#'),
    `${url}/sign-in/${code.toUpperCase()}#${secret.toUpperCase()}`,
  ])('%j is understood', (text) => {
    expect(parseLink(text)).toEqual({ type: 'signIn', url, code, secret });
  });

  test('an invite loses its punctuation too, and other text is refused', () => {
    expect(parseLink(`<${url}/team/invite/${code}>.`)).toEqual({
      type: 'invite',
      url: `${url}/team`,
      code,
      secret: '',
    });
    for (const text of ['hello', url, `${url}/invite/`, `${url}/invite/.`, `${url}/other/${code}`])
      expect(() => parseLink(text)).toThrow('not a Wilco link');
  });
});

test('a sign-in link outlives a wrong character, and gives nothing for the part before the #', async () => {
  const relay = await relayOn(sqlite);
  const text = await createSignInLink(relay.ada.wilco, relay.ada.key);
  const link = parseLink(text);
  const open = (changes) => openSignInLink({ ...link, ...changes });

  await expect(open({ secret: '' })).rejects.toThrow('missing or incomplete');
  await expect(open({ secret: `x${link.secret.slice(1)}` })).rejects.toThrow('is wrong');
  await expect(open({ secret: withWrongEnd(link.secret) })).rejects.toMatchObject({ reason: 'wrong_secret' });
  await expect(open({ code: withWrongEnd(link.code) })).rejects.toThrow(/wrong character.*wilco open/);
  const { wilco } = relay.actor('stranger');
  await expect(wilco.call('links.claim', { code: link.code })).rejects.toMatchObject({ reason: 'wrong_secret' });
  expect(await wilco.call('links.check', { code: link.code, type: 'signIn' })).toEqual({
    expiresAt: expect.any(Number),
    isYours: false,
  });

  const me = await joinWorkspace(new Home(scratchDir()), parseLink(`"${text}".`), {});
  expect(me.pubkey).toBe(relay.ada.pubkey);
  await expect(open({})).rejects.toMatchObject({ reason: 'invite_exhausted' });
});

test('checking a link does not use it, and a dead one gets the advice for its type', async () => {
  const relay = await relayOn(sqlite);
  const [invite, pair] = await Promise.all(
    ['links.invite', 'links.pair'].map(async (name) => parseLink((await relay.ada.wilco.call(name, {})).url)),
  );
  const call = (name, { code, type }) => relay.actor('new').wilco.call(name, { code, type });

  await expect(call('links.claim', { ...invite, type: 'signIn' })).rejects.toMatchObject({ reason: 'invite_invalid' });
  for (const [link, advice] of [
    [invite, 'whoever invited you'],
    [pair, '`wilco invite --host`'],
  ]) {
    await call('links.check', link);
    await call('links.claim', link);
    for (const name of ['links.check', 'links.claim']) {
      const message = expect.stringContaining(advice);
      await expect(call(name, link)).rejects.toMatchObject({ reason: 'invite_exhausted', message });
      await expect(call(name, { ...link, code: 'other' })).rejects.toMatchObject({ reason: 'invite_invalid', message });
    }
  }
});

test('checks count against the limit on claims', async () => {
  const relay = await relayOn(sqlite, { rate: 600 });
  const { key } = relay.actor('new');
  const check = () => relay.actor('new', key).wilco.call('links.check', { code: 'none', type: 'invite' });
  const attempts = Array.from({ length: 2 * limits.claimsPerMinute }, () => check().catch(({ code }) => code));
  expect(new Set(await Promise.all(attempts))).toEqual(new Set(['auth_error', 'rate_limited']));
});

test('a removed person rejoins from the same home, and a member is told to use another', async () => {
  const relay = await relayOn(sqlite);
  const home = new Home(scratchDir());
  const join = async (options) =>
    joinWorkspace(home, parseLink((await relay.ada.wilco.call('links.invite', {})).url), options);
  const bo = await join({ name: 'bo' });
  await expect(join({})).rejects.toThrow('already belongs');
  await relay.ada.wilco.publish(removeFromRelay(bo.pubkey));
  expect(await join({})).toEqual(bo);
});

test('a home whose key the relay does not know, as after a restore, is told to use another home', async () => {
  const relay = await relayOn(sqlite);
  const home = new Home(scratchDir());
  const link = parseLink((await relay.ada.wilco.call('links.invite', { uses: 2 })).url);
  await joinWorkspace(home, link, { name: 'bo' });
  home.saveKey('identity', relay.actor('stranger').key);
  await expect(joinWorkspace(home, link, {})).rejects.toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('set WILCO_HOME'),
  });
});

test('a check tells a removed person that an invite from before their removal is dead', async () => {
  const relay = await relayOn(sqlite);
  const bo = await relay.person('bo');
  const { code, type } = parseLink((await relay.ada.wilco.call('links.invite', {})).url);
  await relay.ada.wilco.publish(removeFromRelay(bo.pubkey));
  await expect(bo.wilco.call('links.check', { code, type })).rejects.toThrow('before you were removed');
});
