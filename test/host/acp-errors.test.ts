import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Home } from '../../src/home/home.ts';
import { checkVersions } from '../../src/host/provision/versions.ts';
import { toProviderFailure, withLastWords } from '../../src/host/runtimes/acp/errors.ts';
import { presets } from '../../src/host/runtimes/presets.ts';
import { parseResetTime } from '../../src/host/runtimes/reset-time.ts';
import { commandOf } from '../../src/host/runtimes/variables.ts';
import { HOUR } from '../../src/protocol/time.ts';
import { scratchDir } from '../support/scope.ts';
import { hostedScout } from './fixtures.ts';

const REFUSED = 'the model provider refused the request';
const body = JSON.stringify({ type: 'error', error: { code: 400, message: 'Could not process image.' } });

test.each([
  [{ code: 400, message: body }, 'refused', `${REFUSED} (400): Could not process image.`],
  [
    { message: `400: ${JSON.stringify({ error: { message: body } })}` },
    'refused',
    `${REFUSED} (400): Could not process image.`,
  ],
  [{ message: 'Request failed: Bad request (400): No.' }, 'refused', `${REFUSED} (400): No.`],
  [{ message: 'API Error: 400 Prompt is too long' }, 'session', `${REFUSED} (400): Prompt is too long`],
  [
    { message: 'unexpected status 402 Payment Required: Pay up., url: http://a/v1\n\n' },
    'quota',
    `${REFUSED} (402): Pay up.`,
  ],
  [
    { code: -32603, message: 'Add credits.', data: { reason: 'credits_exhausted' } },
    'quota',
    `${REFUSED}: Add credits.`,
  ],
  [
    { code: -32603, message: 'Internal error: API Error: Request rejected (429) · Slow down.' },
    'quota',
    `${REFUSED} (429): Slow down.`,
  ],
  [
    { code: -32603, message: 'Internal error', data: 'Failed to resolve provider: none is set' },
    'login',
    `${REFUSED}: Failed to resolve provider: none is set`,
  ],
  [
    { message: 'Server error: Server error (500 Internal Server Error) at http://a:1/v1: Oops.' },
    'other',
    'the model provider failed (500): Oops.',
  ],
  [
    { message: 'HTTP 502: <html>\n<h1>Bad gateway</h1>' },
    'other',
    'the model provider failed (502): it gave no reason',
  ],
  [{ code: -32603, message: '\x1b[31mBroken\x1b[0m\n    at main (a.js:429:1)' }, 'other', 'the runtime failed: Broken'],
])('%j is %s: %s', (error, kind, message) => expect(toProviderFailure(error)).toMatchObject({ kind, message }));

test("a reset time that is only in the error's data survives in its line", () => {
  const { message } = toProviderFailure({ code: 429, message: 'Limit reached.', data: { resets_in_seconds: 3600 } });
  expect(parseResetTime(message, 0)).toBe(HOUR);
});

test.each([
  ['hermes acp', '/home/ada/.hermes', 'hermes -p default acp'],
  ["'/opt/my tools/hermes' acp", '/srv/writer', "'/opt/my tools/hermes' -p default acp"],
  ['hermes acp', '/home/ada/.hermes/profiles/writer', 'hermes acp'],
  ['hermes -p ops acp', '/home/ada/.hermes', 'hermes -p ops acp'],
  ['hermes acp', null, 'hermes acp'],
])('`%s` with the profile %s runs `%s`', (command, profile, run) =>
  expect(commandOf({ runtime: { type: 'acp', command }, profile })).toBe(run),
);

test.each([
  ['0.74.2', 'v20.20.2', /This is Pi 0\.74\.2, and Wilco needs 0\.81\.0 or later\. Install Node 22\.19\.0/],
  ['1.11.0', 'v22.9.0', /Pi needs Node 22\.19\.0 or later, and the PATH has 22\.9\.0/],
])('Pi %s on Node %s is refused', async (pi, node, message) => {
  const PATH = scratchDir();
  for (const [name, version] of Object.entries({ pi, node }))
    writeFileSync(join(PATH, name), `#!/bin/sh\necho ${version}\n`, { mode: 0o755 });
  const agent = hostedScout({ cwd: PATH, env: { PATH }, sandbox: false });
  await expect(checkVersions(new Home(PATH), agent, presets.pi)).rejects.toThrow(message);
});

test('an error that only looks like JSON is still described', () => {
  const text = String.raw`Bad file {"message": "C:\Temp"}`;
  expect(toProviderFailure({ message: text }).message).toBe('the runtime failed: Bad file');
  expect(withLastWords('it exited', text)).toBe(`it exited: ${text}`);
});
