import { expect, test } from 'vitest';
import { sqlite } from '../support/engines.ts';
import { Machine } from '../support/machine.ts';
import { describeWith } from '../support/needs.ts';
import { Running } from '../support/processes.ts';
import { BIN, findProgram } from '../support/programs.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { addBusyPerson, claim, invite } from './support.ts';

async function setUp() {
  const relay = await relayOn(sqlite);
  const ada = new Machine({ WILCO_RELAY_URL: relay.url, WILCO_PRIVATE_KEY: relay.ada.key.exportNsec() });
  return { relay, ada };
}

test('invites are listed, and revoked by id or by link', async () => {
  const { relay, ada } = await setUp();
  const { stdout: url, stderr } = await ada.run(['invite', '--uses', '3']);
  const [, id] = /Its id is (\w{8})\./.exec(stderr);
  await claim(relay.actor('bo'), { url });
  expect((await ada.run(['invites'])).stdout).toMatch(new RegExp(`USES LEFT.*\\n${id} +ada +2 .* bo\\n$`));

  const other = await invite(relay.ada);
  const [byId, byLink] = await Promise.all([
    ada.run(['invites', 'revoke', id]),
    ada.wilco('invites', 'revoke', other.url),
  ]);
  expect(byId.stdout).toContain('keep their access: bo.');
  expect(byLink).toMatchObject({ id: other.id, by: 'ada', uses: 5, expiresAt: other.expiresAt });
  expect(await relay.ada.wilco.call('invites.list', {})).toEqual([]);
});

test('a script is not asked, and is told what went with a person', async () => {
  const { relay, ada } = await setUp();
  await Promise.all([addBusyPerson(relay), relay.person('cy')]);
  expect((await ada.run(['members', 'remove', 'bo'])).stdout).toMatch(
    /^Removed bo\. .*\n +Agents +builder\n +Hosts +desktop\n +Workflows +flow \d+\n +Invites +\w{8}, made by ada\n +Unlanded tasks +\w{8} fix the login\n$/,
  );
  expect(await ada.wilco('members', 'role', 'cy', 'owner')).toMatchObject({ name: 'cy', role: 'owner' });
});

const script = { name: 'script', path: findProgram('script'), install: 'sudo apt-get install bsdutils' };

describeWith(script, 'on a terminal', (program) => {
  async function answer({ env }: Machine, command: string, keys: string) {
    const args = ['-qec', `node '${BIN}' members ${command}`, '/dev/null'];
    const running = new Running(program, args, { env: { ...env, NO_COLOR: '1' } });
    await until('it asks', () => running.stdout.includes('[y/N]'));
    running.child.stdin.write(keys);
    return { code: await running.exited, screen: running.stdout };
  }

  test('removing and handing over ask first', async () => {
    const { relay, ada } = await setUp();
    await Promise.all([addBusyPerson(relay), relay.person('cy')]);
    const roles = async () => (await relay.ada.wilco.call('who', {})).flatMap(({ role }) => role ?? []);
    const CTRL_D = '\x04';

    expect(await Promise.all([answer(ada, 'remove bo', '\n'), answer(ada, 'role cy owner', CTRL_D)])).toEqual([
      { code: 1, screen: expect.stringMatching(/builder.*desktop.*fix the login.*Remove bo\?.*Nothing was changed/s) },
      { code: 1, screen: expect.stringMatching(/you will be an admin.*Nothing was changed/s) },
    ]);
    expect(await roles()).toEqual(['owner', 'member', 'member']);
    await Promise.all([answer(ada, 'remove bo', 'y\n'), answer(ada, 'role cy owner', 'yes\n')]);
    expect(await roles()).toEqual(['admin', 'owner']);
  });
});
