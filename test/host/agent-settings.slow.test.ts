import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readAgent } from '../../src/home/agents.ts';
import { quote } from '../../src/host/runtimes/process/shell.ts';
import { place } from '../agents/scripted.ts';
import { Machine } from '../support/machine.ts';
import { ROOT } from '../support/programs.ts';
import { sharedWorkspace } from '../support/workspace.ts';
import { answerOf } from './add-helpers.ts';

const workspace = sharedWorkspace();
const COMMAND = [process.execPath, join(ROOT, 'test/agents/configurable.js')].map(quote).join(' ');
const acp = () => ['--acp', COMMAND, '--cwd', workspace.ada.folder('project')];

function mcpFile(mcpServers: object) {
  const path = join(workspace.ada.dir, 'mcp.json');
  writeFileSync(path, JSON.stringify({ mcpServers }));
  return path;
}

function adasLaptop() {
  const { ada, url } = workspace;
  const laptop = new Machine();
  laptop.home.saveKey('identity', ada.home.key('identity'));
  laptop.home.saveWorkspace({ pubkey: ada.home.workspace().pubkey, url });
  return laptop;
}

test('effort and MCP servers reach the session, and only the owner reads them back, masked', async () => {
  const { ada } = workspace;
  const file = mcpFile({ docs: { command: 'cat', env: { KEY: 'hunter2' } } });
  const added = await ada.wilco(
    'agents',
    'add',
    'scout',
    ...acp(),
    '--model',
    'large',
    '--effort',
    'HIGH',
    '--mcp',
    file,
  );
  expect(added.settings).toMatchObject({ effort: 'high', mcpServers: { docs: { env: { KEY: '***' } } } });
  expect(JSON.parse(await answerOf(ada, 'scout'))).toMatchObject({
    effort: 'High',
    servers: [{ name: 'wilco' }, { name: 'docs', command: 'cat', env: [{ name: 'KEY', value: 'hunter2' }] }],
  });

  const laptop = adasLaptop();
  expect((await laptop.wilco('agents', 'status', 'scout')).settings).toEqual(added.settings);
  expect((await ada.run(['agents', 'status', 'scout'])).stdout).toMatch(/effort +high\n.*docs: KEY=\*\*\* cat\n/s);
  const bo = await workspace.addPerson('bo');
  expect(await bo.wilco('agents', 'status', 'scout')).not.toHaveProperty('settings');

  const refused = await ada.run(['agents', 'edit', 'scout', '--model', 'small']);
  expect(refused.stderr).toContain('does not offer the effort high with the model small. It offers Low.');
  const cleared = await laptop.wilco('agents', 'edit', 'scout', '--effort', '', '--mcp', '');
  expect([cleared.settings.effort, cleared.settings.mcpServers]).toEqual([null, {}]);
});

test.each([
  ['It offers small, large', () => ['--model', 'huge']],
  ['It offers stdio and http', () => ['--mcp', mcpFile({ docs: { url: 'http://127.0.0.1:1/sse' } })]],
  ['needs the program no-such-server', () => ['--mcp', mcpFile({ docs: { command: 'no-such-server' } })]],
])('a setting that cannot work is refused: %s', async (cause, flags) => {
  const { code, stderr } = await workspace.ada.run(['agents', 'add', 'never', ...acp(), ...flags()]);
  expect(stderr).toContain(cause);
  expect(code).toBe(1);
});

test('a runtime that is not logged in takes an effort, with a warning on any machine', async () => {
  const flags = [...acp(), '--env', 'LOGGED_OUT=1', '--effort', 'high'];
  const { code, stderr } = await workspace.ada.run(['agents', 'add', 'later', ...flags]);
  expect(stderr).toContain('could not check --effort');
  expect(code).toBe(0);
  const edited = await adasLaptop().run(['agents', 'edit', 'later', '--effort', 'low']);
  expect([edited.code, edited.stderr]).toEqual([0, expect.stringContaining('could not check --effort')]);
});

test('logs follow a rename, and never pass to the next holder of a name', async () => {
  const { ada } = workspace;
  const runtime = { type: 'exec' as const, command: 'tee /dev/null' };
  const logsOf = async (name: string) => (await ada.wilco('agents', 'logs', name)).logs;
  const { pubkey } = await place(ada, { name: 'first', runtime });
  await answerOf(ada, 'first', 'tamarind');
  await expect(place(ada, { name: 'first', runtime })).rejects.toThrow('taken');
  await place(ada, { name: 'second', runtime, key: readAgent(ada.home, pubkey)?.key });
  expect(await logsOf('second')).toContain('tamarind');

  // Removed from another machine, which leaves the agent's file here.
  await ada.client.call('agents.remove', { name: 'second' });
  await place(ada, { name: 'second', runtime });
  expect(await logsOf('second')).not.toContain('tamarind');
  await answerOf(ada, 'second', 'quince');
  await ada.wilco('agents', 'remove', 'second');
  await place(ada, { name: 'second', runtime });
  expect(await logsOf('second')).not.toContain('quince');

  const archived = readdirSync(ada.home.path('logs', 'removed'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'));
  expect(archived.toSorted().join()).toMatch(/tamarind.*quince|quince.*tamarind/s);
});
