// No test may touch the service manager of the machine that it runs on, so a script of that name records the calls.
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launchd, systemd } from '../../src/admin/system-service-files.ts';
import { startWorkspace } from '../support/workspace.ts';

const serviceWithSpecialCharacters = {
  name: 'wilco',
  command: ['/opt/my "node"/bin/node', '/home/100%/$HOME/wilco.js', 'up'],
  env: { PATH: '/a b:/c&d<e>\n$X%h' },
  log: '/log',
};

test('special characters are escaped in a systemd unit', () => {
  expect(systemd('/config').text(serviceWithSpecialCharacters).split('\n')).toEqual(
    expect.arrayContaining([
      String.raw`ExecStart="/opt/my \"node\"/bin/node" "/home/100%%/$$HOME/wilco.js" "up"`,
      String.raw`Environment="PATH=/a b:/c&d<e>\n$X%%h"`,
    ]),
  );
});

test('special characters are escaped in a launchd agent', () => {
  expect(launchd('/Users/ada', 501).text(serviceWithSpecialCharacters)).toContain(
    '<key>PATH</key><string>/a b:/c&#38;d&#60;e&#62;\n$X%h</string>',
  );
});

test("install writes a private file with this shell's PATH and no key, and remove deletes it", async () => {
  const { ada, relay } = await startWorkspace({ run: 'relay' });
  const [tools, calls] = [join(ada.dir, 'tools'), join(ada.dir, 'calls')];
  mkdirSync(tools);
  const script = `#!/bin/sh\necho "$@" >> ${calls}\n[ -z "$NO_BUS" ] || { echo 'Failed to connect to bus' >&2; exit 1; }\n`;
  for (const name of ['systemctl', 'launchctl']) writeFileSync(join(tools, name), script, { mode: 0o755 });
  const PATH = `${tools}:${ada.env.PATH}`;
  const service = (verb: string, env = {}) =>
    ada.run(['--json', 'service', verb], { env: { PATH, WILCO_PRIVATE_KEY: 'nsec1secret', ...env } });

  expect((await service('install')).error).toMatchObject({
    error: 'conflict',
    message: expect.stringContaining('wilco down'),
  });
  await relay.stop();
  expect((await service('install', { NO_BUS: '1' })).error.message).toMatch(
    /Failed to connect to bus.*Nothing is installed/,
  );
  expect((await service('remove')).json.removed).toBe(false);

  const { name, path } = (await service('install')).json;
  const text = readFileSync(path, 'utf8');
  expect([
    text.includes(PATH),
    text.includes(ada.home.dir),
    text.includes('nsec1'),
    statSync(path).mode & 0o777,
  ]).toEqual([true, true, false, 0o600]);
  expect(readFileSync(calls, 'utf8')).toMatch(new RegExp(`(enable|bootstrap) .*${name}`));

  expect([(await service('remove')).json.removed, existsSync(path)]).toEqual([true, false]);
  expect(readFileSync(calls, 'utf8')).toMatch(new RegExp(`(disable --now|bootout) .*${name}`));
});
