import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bytesToHex } from '@noble/hashes/utils.js';
import { npubEncode } from 'nostr-tools/nip19';
import { describe, expect, test } from 'vitest';
import { Home } from '../../src/home/home.ts';
import { readKeyFile } from '../../src/home/key-file.ts';
import { readSettings } from '../../src/home/settings.ts';
import { Key } from '../../src/protocol/keys.ts';
import { scratchDir } from '../support/scope.ts';

function dirWithFile(name, text) {
  const dir = scratchDir();
  writeFileSync(join(dir, name), text);
  return dir;
}

describe('settings', () => {
  const read = (text, env = {}) => readSettings(new Home(dirWithFile('config.yaml', text)), env);

  test.each([
    'tool_timeout: 90m\nbudget: 5',
    '\ufefftool_timeout: 90m\r\nbudget: 5\r\n',
    '# mine\rtool_timeout: 90m\rbudget: 5\r',
    '---\nTool-Timeout: "1h 30m" # long builds\nbudget:\u00a05\nlease:\n',
  ])('are read from %j', (text) => {
    expect(read(text).timers).toMatchObject({ toolTimeout: 90 * 60_000, budget: 5, lease: 15_000 });
  });

  test.each([
    ['leese: 3s', /no setting "leese".*lease/],
    ['lease: 3', /lease in .*config\.yaml.*3s/],
    ['lease = 3s', /such as `lease: 15s`/],
    ['lease: 3s\nLease: 4s', /set twice/],
    ['queue: 1,000', /"1,000" is not a whole number/],
    ['database: mysql://me:hunter2@db/wilco', /^(?!.*hunter2).*postgres:\/\//],
  ])('refuse %j', (text, cause) => {
    expect(() => read(text)).toThrow(cause);
  });

  test('from the environment win', () => {
    expect(read('lease: 3s', { WILCO_LEASE: '4s' }).timers.lease).toBe(4000);
  });

  test('take a relative database from the home, wherever the command runs', () => {
    const home = new Home(dirWithFile('config.yaml', 'database: data/chat.db'));
    expect(readSettings(home, {}).database).toBe(home.path('data/chat.db'));
  });

  test.each(['GitHub.example.com', 'https://github.example.com/api/v3/', 'https://github.example.com/acme/app'])(
    'take %s for the address of GitHub Enterprise',
    (text) => expect(read(`github_url: ${text}`).githubUrl).toBe('https://github.example.com'),
  );

  test('in config.yml are not silently ignored', () => {
    expect(() => readSettings(new Home(dirWithFile('config.yml', 'lease: 3s')), {})).toThrow(/config\.yml.*Rename/);
  });
});

describe('a key file', () => {
  const key = Key.generate();
  const [nsec, hex] = [key.exportNsec(), bytesToHex(key.exportBytes())];
  const read = (text) => readKeyFile(join(dirWithFile('key', text), 'key'));

  test.each(
    Object.entries({
      'with a byte order mark': `\ufeff${nsec}\r\n`,
      'in capital hex': ` ${hex.toUpperCase()}\n`,
      'as `key export --json` prints it': JSON.stringify({ nsec }),
      'as variables': `# ${npubEncode(key.pubkey)}\nexport BUZZ_PRIVATE_KEY="${nsec}"\n`,
    }),
  )('is read %s', (_, text) => {
    expect(read(text).pubkey).toBe(key.pubkey);
  });

  test.each([
    ['two keys', `${nsec}\n${Key.generate().exportNsec()}`, /more than one/],
    ['a public key', npubEncode(key.pubkey), /is a public key/],
    ['a truncated key', nsec.slice(0, -1), /^(?!.*nsec1\w).*not a secret key/],
  ])('is refused with %s', (_, text, cause) => {
    expect(() => read(text)).toThrow(cause);
  });
});
