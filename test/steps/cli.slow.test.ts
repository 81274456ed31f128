import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { refreshSteps } from '../../src/client/steps.ts';
import { quote } from '../../src/host/runtimes/process/shell.ts';
import { addScripted } from '../agents/scripted.ts';
import { Terminal } from '../runtimes/terminal.ts';
import { Machine } from '../support/machine.ts';
import { describeWith, tmux } from '../support/needs.ts';
import { BIN, ROOT } from '../support/programs.ts';
import { testScope } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace } from '../support/workspace.ts';

const workspace = sharedWorkspace();

const plan = (status: string) => ({
  update: { sessionUpdate: 'plan', entries: [{ content: 'Build it', status, priority: 'high' }] },
});
const tool = (toolCallId: string, fields: object) => ({
  update: { sessionUpdate: 'title' in fields ? 'tool_call' : 'tool_call_update', toolCallId, ...fields },
});
const prints = (data: string) => tool('make', { _meta: { terminal_output: { data } } });
const diff = { type: 'diff', path: 'a.txt', oldText: 'old\n', newText: 'new\n' };

function addBuilder(name: string) {
  const turn = [
    plan('in_progress'),
    tool('make', { title: 'Shell', kind: 'execute', rawInput: { command: 'make all' } }),
    prints('\x1b]2;a title\x07\x1b[32mcompiling\x1b[0m\nstill '),
    { wait: 'go' },
    prints('going\nlinked\n'),
    tool('make', { status: 'completed' }),
    tool('edit', { title: 'Edit a.txt', kind: 'edit', status: 'completed', content: [diff] }),
    plan('completed'),
    { say: 'Built.' },
  ];
  const command = [process.execPath, join(ROOT, 'test/steps/agent.js')].map(quote).join(' ');
  return addScripted(workspace.ada, name, [turn], { runtime: { type: 'acp', command } });
}

describeWith(tmux, 'in a terminal', () => {
  test('`ask` shows the plan and each step as they happen, and standard output has only the answer', async () => {
    const { ada } = workspace;
    const script = await addBuilder('builder');
    const line = `${quote(process.execPath)} ${quote(BIN)} ask builder go > answer; echo exit $?`;
    const terminal = new Terminal(['sh', '-c', line], { cwd: ada.dir, env: ada.env }, testScope);
    await terminal.shows('compiling');
    script.open('go');
    await terminal.shows('exit 0');
    expect(terminal.screen).toContain('[>] Build it\n  $ make all\n    compiling');
    for (const shown of ['still going\n    linked', '[x] Build it', '* Edit a.txt\n    @@ a.txt\n    -old\n    +new'])
      expect(terminal.screen.split(shown)).toHaveLength(2);
    expect(readFileSync(join(ada.dir, 'answer'), 'utf8')).toBe('Built.\n');

    const piped = await ada.run(['ask', 'builder', 'again']);
    expect([piped.stdout, piped.stderr.includes('make all')]).toEqual(['Built.\n', false]);
  });

  test('`wait` shows the steps that came before it started, and those that follow', async () => {
    const { ada } = workspace;
    const script = await addBuilder('linker');
    const { id, deliveries } = await ada.client.send('general', '@linker go');
    await until('it has a step', async () => (await refreshSteps(ada.client, deliveries[0].id)).turns[0]?.steps.length);
    const terminal = new Terminal([process.execPath, BIN, 'wait', id], { cwd: ada.dir, env: ada.env }, testScope);
    await terminal.shows('$ make all\n    compiling');
    script.open('go');
    await terminal.shows('Built.');
    expect(terminal.screen).toMatch(/linked\n.*\+new\n.*Built\./s);
  });
});

test('`agents logs --follow` streams each line once, on its own machine and on another', async () => {
  const { ada } = workspace;
  const script = await addBuilder('maker');
  const laptop = new Machine();
  laptop.home.saveKey('identity', ada.home.key('identity'));
  laptop.home.saveWorkspace({ pubkey: ada.home.workspace().pubkey, url: workspace.url });
  const followers = [ada, laptop].map((machine) => machine.spawn(['agents', 'logs', 'maker', '--follow']));
  const allShow = (text: string) =>
    until(
      `all show ${text}`,
      () => followers.map(({ stdout }) => stdout),
      (seen) => seen.every((it) => it.includes(text)),
    );

  const { id } = await ada.client.send('general', '@maker go');
  await allShow('output: make all\n    compiling');
  script.open('go');
  await allShow('outcome: a final message');
  const { logs } = await ada.wilco('agents', 'logs', 'maker', '--turn', id);
  for (const text of [logs, ...followers.map(({ stdout }) => stdout)])
    expect(text.match(/--- delivery|compiling|linked/g)).toEqual(['--- delivery', 'compiling', 'linked']);
});

test("an exec agent's answer is plain text, and its step has its standard error but not its command", async () => {
  const { ada } = workspace;
  const command = String.raw`TOKEN=hunter2; echo warming up >&2; printf '10%%\r100%%\n\033[31mFAILED\033[0m'`;
  await ada.wilco('agents', 'add', 'check', '--exec', command);
  const { answer, deliveries } = await ada.wilco('ask', 'check', 'go');
  expect(answer.text).toBe('100%\nFAILED');
  const look = () => refreshSteps(ada.client, deliveries[0].id);
  const { turns } = await until('its step is done', look, (seen) => seen.turns[0]?.steps[0].status === 'done');
  expect(turns[0].steps).toMatchObject([{ kind: 'command', output: 'warming up' }]);
  expect(JSON.stringify(turns)).not.toContain('hunter2');
});
