// The CLI in an agent's shell. Every command here runs with no variable but PATH and HOME, in a very long home.
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { Home } from '../../src/home/home.ts';
import { HostLink } from '../../src/home/host-link.ts';
import { socketPath } from '../../src/home/socket.ts';
import { quote } from '../../src/host/runtimes/process/shell.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { message } from '../../src/protocol/templates.ts';
import { addEcho, addPuppet, type Puppet } from '../agents/puppet.ts';
import { place } from '../agents/scripted.ts';
import type { Machine } from '../support/machine.ts';
import { Running } from '../support/processes.ts';
import { BIN } from '../support/programs.ts';
import { scratchDir, suiteScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { startWorkspace, untilDelivery, type Workspace } from '../support/workspace.ts';
import { answerTo, textsBy, wake } from './helpers.ts';

const FULL_PATH = `${quote(process.execPath)} ${quote(BIN)}`;
const scope = suiteScope();
let workspace: Workspace;
let ada: Machine;
let scout: Puppet;
let builder: Puppet;

beforeAll(async () => {
  const WILCO_HOME = join(scratchDir(scope), `it's a ${'very '.repeat(25)}long home`);
  workspace = await startWorkspace({ env: { WILCO_HOME, WILCO_LEASE: '15s' } }, scope);
  ada = workspace.ada;
  scout = await addPuppet(ada, 'scout');
  builder = await addPuppet(ada, 'builder');
  await addEcho(ada, 'echo');
});

const linkAs = ({ pubkey }: { pubkey: string }, thread?: string) =>
  new HostLink({ home: ada.home, pubkey, name: 'it', owner: ada.client.pubkey, thread, source: 'a test' });

test("with a stripped environment the answer, the tools and the CLI all work as the agent, in two agents' shells at once", async () => {
  const turns = {
    scout: await wake(ada.client, scout, 'general', '@scout go'),
    builder: await wake(ada.client, builder, 'general', '@builder go'),
  };
  await Promise.all(
    Object.entries(turns).map(async ([name, turn]) => {
      const send = `send general --reply-to ${turn.id}`;
      const ran = await turn.shell(
        `wilco ${send} launcher && ${FULL_PATH} ${send} full path && wilco status --json >&2`,
      );
      expect(JSON.parse(ran.stderr)).toMatchObject({ me: { name }, identity: expect.stringContaining('its runtime') });
      await turn.tool('send', { text: 'tool' });
      turn.end('answer');
      await answerTo(ada.client, turn.id);
      expect(await textsBy(ada.client, turn.id, name)).toEqual(['launcher', 'full path', 'tool', 'answer']);
    }),
  );
});

test('an exec agent acts as itself from the start, and so does a process that it has orphaned', async () => {
  const stripped = `env -i PATH="$PATH" HOME="$HOME" WILCO_HOME=${quote(ada.home.dir)} ${FULL_PATH}`;
  const orphan = `${quote(process.execPath)} -e "require('child_process').spawn('wilco', ['status', '--json'], { detached: true, stdio: 'inherit' }).unref()" | cat`;
  await place(ada, { name: 'quick', runtime: { type: 'exec', command: `${stripped} status --json; ${orphan}` } });
  const lines = (await answerTo(ada.client, (await ada.client.send('general', '@quick go')).id)).split('\n');
  expect(lines.map((line) => JSON.parse(line).me.name)).toEqual(['quick', 'quick']);
});

test('a login shell, which resets PATH, still finds the host of a home that is not the default one', async () => {
  const { ada: elsewhere } = await startWorkspace({ env: { WILCO_HOME: join(scratchDir(), 'state') } });
  await place(elsewhere, {
    name: 'login',
    runtime: { type: 'exec', command: `PATH=/usr/bin:/bin ${FULL_PATH} status --json` },
  });
  const answer = await answerTo(elsewhere.client, (await elsewhere.client.send('general', '@login go')).id);
  expect(JSON.parse(answer).me.name).toBe('login');
});

test("an agent's shell never acts as the owner, but can use a different home", async () => {
  const turn = await wake(ada.client, scout, 'general', '@scout be ada');
  const commands = ['key export', 'open', 'login x', 'up', 'down', 'agents add x --exec cat', 'approve abcd'];
  for (const command of [...commands.map((it) => `wilco ${it}`), `${FULL_PATH} key export`]) {
    const stderr = expect.stringContaining('belongs to the agent scout');
    expect(await turn.shell(command), command).toEqual({ code: 3, stdout: '', stderr });
  }
  const asOwner = `WILCO_RELAY_URL=${workspace.url} WILCO_PRIVATE_KEY=${ada.home.key('identity').exportNsec()}`;
  expect(JSON.parse((await turn.shell(`${asOwner} wilco status --json`)).stdout).me.name).toBe('scout');

  const userHome = scratchDir();
  const other = new Home(join(userHome, '.wilco'));
  other.saveKey('identity', ada.home.key('relay'));
  other.saveWorkspace(ada.home.workspace());
  const there = await turn.shell(
    `WILCO_HOME=${other.dir} ${FULL_PATH} key export; HOME=${userHome} ${FULL_PATH} key export`,
  );
  expect(there.stdout).toBe(`${other.key('identity').exportNsec()}\n`.repeat(2));

  expect((await ada.wilco('status')).me.name).toBe('ada');
  turn.end('no');
  await answerTo(ada.client, turn.id);
});

test('the launcher refuses to run outside an agent', async () => {
  const running = new Running(ada.home.path('bin', 'wilco'), ['who'], { env: ada.env, cwd: ada.dir });
  expect(await running.exited).toBe(3);
  expect(running.stderr).toContain('so it was refused');
});

describe('ask', () => {
  test('blocks, in the thread, and acks the result, so that the final message is the answer', async () => {
    const turn = await wake(ada.client, scout, 'general', '@scout ask echo');
    expect(await turn.shell('wilco ask echo hello')).toMatchObject({ code: 0, stdout: 're: echo hello\n' });
    turn.end('It said hello.');
    expect(await answerTo(ada.client, turn.id)).toBe('It said hello.');
    expect(await textsBy(ada.client, turn.id, 'scout')).toEqual(['@echo hello', 'It said hello.']);
    expect((await linkAs(scout).call('inbox', {})).deliveries).toEqual([]);
  });

  test('is not taken for the answer of a turn that ends with no text', async () => {
    const first = await wake(ada.client, scout, 'general', '@scout ask and say nothing');
    await first.shell('wilco ask echo hello');
    first.end('');
    (await scout.nextTurn()).end('It said hello.');
    expect(await answerTo(ada.client, first.id)).toBe('It said hello.');
  });

  test('acks a bad outcome too', async () => {
    await place(ada, { name: 'dud', runtime: { type: 'exec', command: 'exit 1' } });
    const turn = await wake(ada.client, scout, '@scout', 'ask dud');
    expect(await turn.shell('wilco ask dud hello')).toMatchObject({
      code: 6,
      stderr: expect.stringContaining('failed'),
    });
    turn.end('It failed.');
    expect(await answerTo(ada.client, turn.id)).toBe('It failed.');
  });

  test('gives up when another ask for its agent queues behind it, and the work continues', async () => {
    const first = await wake(ada.client, scout, 'general', '@scout get it built');
    const waiting = first.shell('wilco ask builder build it');
    const building = await builder.nextTurn();
    const askingBack = building.shell('wilco ask scout which target');
    expect(await waiting).toMatchObject({ code: 7, stderr: expect.stringContaining('another ask is queued behind') });
    first.end('Asked.');

    (await scout.nextTurn()).end('arm64');
    expect(await askingBack).toMatchObject({ code: 0, stdout: 'arm64\n' });
    building.end('built for arm64');
    (await scout.nextTurn()).end('It is built.');
    expect(await answerTo(ada.client, first.id)).toBe('It is built.');
  });
});

describe('with work from someone other than the owner', () => {
  let requester: Machine['client'];
  let clerk: Puppet;
  beforeAll(async () => {
    requester = (await workspace.addPerson('bo')).client;
    clerk = await addPuppet(ada, 'clerk', { respondTo: 'anyone', parallel: 2 });
    await addEcho(ada, 'helper', { respondTo: 'anyone' });
    await ada.client.createChannel('plans', { private: true, members: [clerk.pubkey] });
  });

  test('ask from a DM gets its answer from a Solo chat that the requester is not in', async () => {
    const turn = await wake(requester, clerk, '@clerk', 'ask around');
    expect(await turn.shell('wilco ask helper hello')).toMatchObject({ code: 0, stdout: 're: helper hello\n' });
    turn.end('It said hello.');
    expect(await answerTo(requester, turn.id)).toBe('It said hello.');
  });

  test('a delegate can reply in its Solo chat, but can neither read it nor add the requester', async () => {
    const proxy = await addPuppet(ada, 'deputy', { respondTo: 'anyone' });
    const first = await wake(requester, clerk, '@clerk', 'pass it on');
    first.end('@deputy over to you');
    const turn = await proxy.nextTurn();
    const { id } = await ada.client.channel('clerk+deputy');
    expect(await turn.refused('read', { channel: id })).toContain('There is no channel');
    expect((await turn.shell(`wilco channels add ${id} bo`)).stderr).toContain('There is no channel');
    await turn.tool('reply', { text: 'done' });
    turn.end('');
    (await clerk.nextTurn()).end('It is done.');
    expect(await answerTo(requester, first.id)).toBe('It is done.');
  });

  test('a shell whose turn is ambiguous reads only what every origin may read, and must name its thread to ask', async () => {
    const theirs = await wake(requester, clerk, 'general', '@clerk for bo');
    const owners = await wake(ada.client, clerk, 'general', '@clerk for ada');
    expect(await owners.shell('wilco read plans')).toMatchObject({ code: 1 });
    expect((await owners.shell('wilco ask helper hi')).stderr).toContain('WILCO_THREAD');
    const named = /`(WILCO_THREAD=\w+) wilco/.exec(owners.prompt)?.[1];
    expect(await owners.shell(`${named} wilco read plans`)).toMatchObject({ code: 0 });
    for (const turn of [theirs, owners]) turn.end('done');
    await Promise.all([theirs, owners].map(({ id }) => answerTo(ada.client, id)));
  });

  test('a process that has outlived its turn does nothing, unless its agent works for the owner alone', async () => {
    await expect(linkAs(clerk).call('search', { text: 'go' })).rejects.toThrow('has no turn running');
    await expect(linkAs(scout, 'abcd').call('who', {})).rejects.toThrow('no turn running in this thread');
    const { id } = await ada.client.send('general', 'a wombat');
    expect(await linkAs(scout).call('search', { text: 'wombat' })).toMatchObject([{ id }]);
  });
});

describe('the local socket', () => {
  test('is private to the user', () => {
    expect(socketPath(ada.home).length).toBeGreaterThan(120);
    expect(statSync(socketPath(ada.home)).mode & 0o777).toBe(0o600);
  });

  test('hands out no token, and signs no credential', async () => {
    const link = linkAs(scout);
    await expect(link.call('token', {})).rejects.toThrow('cannot call "token"');
    for (const kind of [Kind.httpAuth, Kind.socketAuth, Kind.profile]) {
      await expect(link.publish({ kind, tags: [], content: '' }, 'key')).rejects.toThrow('cannot publish events');
    }
  });

  test('stamps a message with the running turn, whatever stamp it came with', async () => {
    const turn = await wake(ada.client, scout, 'general', '@scout stamp');
    const { id: delivery } = await untilDelivery(ada.client, turn.id, { state: 'working' });
    const { tags } = await linkAs(scout).call('draft', { channel: 'general', text: '@ada hi' });
    const sent = await linkAs(scout).publish(message('@ada hi', [['turn', '0'.repeat(64), '1'], ...tags]), 'stamp');
    expect(sent.deliveries).toMatchObject([{ to: 'ada', cause: delivery }]);
    turn.end('stamped');
    await answerTo(ada.client, turn.id);
  });
});

test('with its host frozen or dead, a shell is still not the owner', async () => {
  const script = `until [ -e $1 ] || [ ! -d "$PWD" ]; do sleep 0.05; done`;
  const attempt = (name: string, args: string) =>
    `sh -c ${quote(script)} - ${name}; env -i PATH="$PATH" HOME="$HOME" ${FULL_PATH} ${args} > out 2>&1; echo "exit $?" >> out; mv out ${name}.out`;
  const cwd = scratchDir();
  const command = `${attempt('frozen', 'key export')}; ${attempt('dead', 'send general hi')}`;
  await place(ada, { name: 'late', cwd, runtime: { type: 'exec', command } });
  await ada.client.send('general', '@late go');
  await until('its runtime is on record', async () => (await ada.client.call('agents.get', { name: 'late' })).pid);
  async function outputOnce(gate: string) {
    writeFileSync(join(cwd, gate), '');
    return until(`it has run with the host ${gate}`, () => readFileSync(join(cwd, `${gate}.out`), 'utf8'));
  }

  workspace.host.freeze();
  expect(await outputOnce('frozen')).toMatch(/belongs to the agent late.*exit 3/s);
  await workspace.host.kill();
  expect(await outputOnce('dead')).toMatch(/runs as the agent late, whose host does not answer.*exit 2/s);
  // The next host ends what this one left running.
  await workspace.host.start();
});
