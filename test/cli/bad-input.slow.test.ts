import { readdirSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { Machine } from '../support/machine.ts';
import { freePort } from '../support/ports.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { addEcho } from './agents.ts';

const workspace = sharedWorkspace({ run: 'relay' });

beforeAll(async () => {
  await addEcho(workspace.ada, 'scout');
});

async function state() {
  const { client, home } = workspace.ada;
  const { head } = await client.call('messages.list', { channel: 'general' });
  return { head, agents: readdirSync(home.path('agents')) };
}

test.each([
  [['sned', 'general', 'hi'], /Did you mean send\?/],
  [['agents', 'show'], /Unknown command 'show'\. Did you mean \w+\? See `wilco agents --help`/],
  [['key'], /command is missing.*wilco key --help/],
  [['send', 'general'], /message is empty.*--file/],
  [['send', 'general', 'hi', '--witin', '5s'], /Did you mean --within\?/],
  [['send', 'general', '- a list'], /Put -- before/],
  [['send', 'genral', 'hi'], /genral.*general/],
  [['send', '@scuot', 'hi'], /scuot.*scout/],
  [['send', '@scout', ' '], /empty/],
  [['send', '@scout', '-'], /Standard input is empty/],
  [['send', '@scout', 'hi', '--within', '5'], /--within: "5".*5s, 5m or 5h/],
  [['send', '@scout', 'hi', '--key', ''], /--key/],
  [['send', '@scout', 'hi', '--reply-to', 'abcdef12'], /abcdef12/],
  [['ask', 'scuot', 'hi'], /scuot.*scout/],
  [['ask', 'ada', 'hi'], /You cannot ask yourself \(ada\)/],
  [['ask', 'scout', 'hi', '--timeout', 'soon'], /--timeout: "soon"/],
  [['ask', 'scout', 'hi', '--channel', 'genral'], /genral.*general/],
  [['why', 'abcdef12'], /abcdef12/],
  [['read', 'general', '--limit', '0'], /--limit: "0".*1 to 1000/],
  [['invite', '--expires', '1s'], /--expires.*between 1m and 30d/],
  [['login', 'hello'], /not a Wilco link/],
  [['agents', 'add', 'My Bot', '--exec', 'cat'], /my-bot/],
  [['agents', 'add', 'bot'], /--acp.*--exec.*--outside/],
  [['agents', 'add', 'bot', '--exec', 'cat', '--acp', 'cat'], /--acp.*--exec/],
  [['agents', 'add', 'bot', '--exec', 'no-such-program'], /no-such-program/],
  [['agents', 'add', 'bot', '--exec', 'cat', '--cwd', 'nowhere'], /nowhere.*--cwd/],
  [['agents', 'add', 'bot', '--exec', 'cat', '--env', 'hunter2'], /^(?!.*hunter2)--env.*NAME=VALUE/],
  [['agents', 'add', 'bot', '--exec', 'cat', '--respond-to', 'everyone'], /everyone.*anyone/],
  [['agents', 'add', 'bot', '--outside', '--key-file', 'missing.key'], /missing\.key/],
  [['agents', 'stop', 'scuot'], /scuot.*scout/],
  [['up', '--port', '70000'], /--port.*65535/],
  [['up', '--listen', 'localhost:80'], /--listen.*--port/],
  [['up', '--url', 'chat.example.com'], /--url.*http/],
])('%j exits 1, names the cause and changes nothing', async (args, cause) => {
  const before = await state();
  const { code, stdout, stderr } = await workspace.ada.run([...args, '--json']);
  expect([code, stdout]).toEqual([1, '']);
  expect(JSON.parse(stderr)).toEqual({
    error: expect.any(String),
    message: expect.stringMatching(cause),
    retryable: false,
  });
  expect(await state()).toEqual(before);
});

test('a text that is too long opens no DM', async () => {
  const before = await state();
  const { code, stderr } = await workspace.ada.run(['ask', 'scout', '-'], { input: 'x'.repeat(300 * 1024) });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: .*300 KiB.*256 KiB/)]);
  expect(await state()).toEqual(before);
});

test('an unreachable relay exits 2 with a retryable error', async () => {
  const env = { WILCO_RELAY_URL: `http://127.0.0.1:${await freePort()}` };
  const { code, error } = await workspace.ada.run(['who', '--json'], { env });
  expect([code, error]).toEqual([
    2,
    { error: 'network_error', message: expect.stringContaining('wilco up'), retryable: true },
  ]);
});

test.each([
  [{ WILCO_PRIVATE_KEY: 'hunter2' }, /^(?!.*hunter2)WILCO_PRIVATE_KEY is not a secret key/],
  [{ WILCO_PRIVATE_KEY: '7'.repeat(64) }, /member|invite/],
  [{ WILCO_PRIVATE_KEY: '7'.repeat(64), WILCO_AUTH_TAG: '[auth]' }, /WILCO_AUTH_TAG is malformed/],
  [{ WILCO_AUTH_TAG: '[]' }, /Set WILCO_PRIVATE_KEY/],
])('the identity %j exits 3', async (env, cause) => {
  const { code, error } = await workspace.ada.run(['who', '--json'], { env });
  expect([code, error.message]).toEqual([3, expect.stringMatching(cause)]);
});

test.each(['status', 'who', 'relay', 'host'])('%s with no workspace says how to get one', async (command) => {
  const machine = new Machine();
  const { code, stderr } = await machine.run([command]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/wilco up.*wilco login/)]);
  expect(readdirSync(machine.dir)).toEqual([]);
});

test('help opens with examples, and each command that it lists can be called', async () => {
  const machine = new Machine();
  const { code, stdout } = await machine.run([]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^Examples:\n {2}wilco up/)]);

  const commands = [...stdout.slice(stdout.indexOf('Talk:')).matchAll(/^ {2}([a-z]+) /gm)].map(([, name]) => name);
  expect(commands).toContain('why');
  for (const name of commands) {
    expect((await machine.run([name, '--help'])).stdout).toMatch(new RegExp(`^Examples:\n {2}wilco ${name}\\b`));
  }
});
