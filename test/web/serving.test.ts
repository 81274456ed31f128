import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { sqlite } from '../support/engines.ts';
import { relayOn } from '../support/relay.ts';

const asBrowser = { headers: { accept: 'text/html' } };

test("a browser gets the app under a strict policy at any path, except for the relay's own paths", async () => {
  const { url } = await relayOn(sqlite);
  for (const path of ['/', '/agents/scout', '/invite/abc', '/reset/abc']) {
    const page = await fetch(url + path, asBrowser);
    expect(await page.text()).toContain('<div id="app">');
    expect(page.headers.get('cache-control')).toBe('no-cache');
    expect(page.headers.get('permissions-policy')).toBe('microphone=(self), camera=(), geolocation=()');
    expect(page.headers.get('content-security-policy')).toMatch(
      /^default-src 'none'; script-src 'self'; style-src 'self';/,
    );
  }
  for (const path of ['/assets/gone.js', '/api/v1/who']) expect((await fetch(url + path, asBrowser)).status).toBe(404);
  expect(await (await fetch(url, { headers: { accept: 'application/nostr+json' } })).json()).toMatchObject({
    name: 'Wilco',
  });
  for (const type of ['invite', 'reset'])
    expect(await (await fetch(`${url}/${type}/abc`)).text()).toContain('wilco login LINK');
});

test('the scripts before the first paint are compressed, cached permanently, and at most 250 kB', async () => {
  const { url } = await relayOn(sqlite);
  const scripts = (await (await fetch(url, asBrowser)).text()).match(/\/assets\/[^"]+\.js/g) ?? [];
  let bytes = 0;
  for (const path of scripts) {
    const script = await fetch(url + path);
    expect(script.headers.get('content-encoding')).toBe('gzip');
    expect(script.headers.get('cache-control')).toContain('immutable');
    bytes += gzipSync(await script.arrayBuffer()).length;
  }
  expect(bytes).toBeGreaterThan(50_000);
  expect(bytes).toBeLessThanOrEqual(250_000);
});
