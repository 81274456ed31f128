// A scripted runtime behind a real host and relay: what reaches the thread.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { addScripted, type Step } from '../agents/scripted.ts';
import { png } from '../support/png.ts';
import { until } from '../support/until.ts';
import { sharedWorkspace, threadOf } from '../support/workspace.ts';

const workspace = sharedWorkspace({ env: { WILCO_IDLE: '1s' } });

async function agent(name: string, turns: Step[][], spec = {}) {
  const { ada } = workspace;
  const script = await addScripted(ada, name, turns, spec);
  const posts = async (id: string) => (await threadOf(ada.client, id)).filter(({ from }) => from === name);
  return {
    script,
    posts,
    status: () => ada.client.call('agents.get', { name }),
    logs: async () => (await ada.run(['agents', 'logs', name])).stdout,
    ask: async (text = 'go', options = {}) => (await ada.client.send('general', `@${name} ${text}`, options)).id,
    said: async (id: string, count = 1) =>
      (
        await until(
          `${name} has posted ${count}`,
          () => posts(id),
          ({ length }) => length >= count,
        )
      ).map(({ text }) => text),
  };
}

const task = (asyncTaskId: string, taskType: string) => ({
  update: { sessionUpdate: 'async_task_spawned', asyncTaskId, taskType, name: 'Build' },
});
const done = (asyncTaskId: string) => ({
  update: { sessionUpdate: 'async_task_state_update', asyncTaskId, state: 'completed' },
});

async function approveNext() {
  const { ada } = workspace;
  const [request] = await until(
    'it asks',
    () => ada.wilco('approvals'),
    ({ length }) => length > 0,
  );
  await ada.wilco('approve', request.id);
}

describe('an answer', () => {
  test('survives an escape, junk and a last tool call, and has its image', async () => {
    const image = { type: 'image', mimeType: 'image/png', data: png(8, 8).toString('base64') };
    const noise = [{ write: 'hello\n' }, { update: { sessionUpdate: 'novelty' } }, { write: '\x1b]2;x\x07' }];
    const { ask, said, posts, logs, script } = await agent('whole', [
      [{ say: 'It is ' }, ...noise, { say: 'NOT ' }, { say: 'safe' }, { block: image }, { tool: 'ls' }],
    ]);
    const id = await ask();
    expect(await said(id)).toEqual(['It is NOT safe']);
    expect((await posts(id))[0].files).toMatchObject([{ name: 'image-1.png' }]);
    expect(script.turns).toHaveLength(1);
    expect(await logs()).toContain('could not use: 2. The first: hello');
  });

  test('leaves an unknown notification, and text for an unknown session, in the log', async () => {
    const frame = (method: string, params: object) => ({
      write: `${JSON.stringify({ jsonrpc: '2.0', method, params })}\n`,
    });
    const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'Stray.' } };
    const { ask, said, logs } = await agent('odd', [
      [frame('_vendor/news', {}), frame('session/update', { sessionId: 'other', update }), { say: 'Fine.' }],
    ]);
    expect(await said(await ask())).toEqual(['Fine.']);
    expect(await logs()).toMatch(/not understood\] .*_vendor\/news.*outside any turn\] .*Stray\./s);
  });

  test('that lost a frame is not posted, and the turn is tried again', async () => {
    const { ask, said } = await agent('cut', [
      [{ say: 'It is ' }, { sayCut: 'NOT ' }, { say: 'safe' }],
      [{ say: 'It is NOT safe' }],
    ]);
    expect(await said(await ask())).toEqual(['It is NOT safe']);
  });

  test('says which image the provider refused, which is not sent again', async () => {
    const { ask, said, script } = await agent('picky', [[{ refuseImages: true }, { say: 'Fine.' }]]);
    const id = await ask('look', { files: [await workspace.ada.client.upload(new File([png(8, 8)], 'shot.png'))] });
    expect(await said(id)).toEqual([expect.stringMatching(/^Fine\.\n\n\[Left out, .*: shot\.png\.\]$/)]);
    await workspace.ada.client.send('general', '@picky !rotate', { replyTo: id });
    await ask('and now?', { replyTo: id });
    expect((await said(id, 2))[1]).toBe('Fine.');
    expect(script.turns.map(({ images }) => images.length)).toEqual([1, 0, 0]);
  });

  test.runIf(process.platform === 'linux')("after 100 MB from a tool leaves the host's memory flat", async () => {
    const floods = [true, false].map((inOneFrame) => ({ flood: { megabytes: 100, inOneFrame } }));
    const { ask, said } = await agent('loud', [[...floods, { say: 'Done.' }]]);
    const peakMb = () =>
      Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${workspace.host.pid}/status`, 'utf8'))?.[1]) / 1024;
    const before = peakMb();
    expect(await said(await ask())).toEqual(['Done.']);
    // Garbage accounts for some growth, whatever the size. Parsing the one frame whole would take three times its size.
    expect(peakMb() - before).toBeLessThan(150);
  });
});

describe('background work', () => {
  test('keeps its runtime awake, can ask for approval, and is reported in its thread', async () => {
    const report = [
      { wait: 'built' },
      done('b'),
      task('t', 'turn'),
      { askSilently: { command: 'make check' } },
      { say: 'PASSED' },
      done('t'),
    ];
    const builder = await agent('builder', [[task('b', 'shell'), { later: report }, { say: 'I will report.' }]]);
    const id = await builder.ask();
    await builder.said(id);
    const idle = await agent('idle', [[{ say: 'Done.' }]]);
    await idle.said(await idle.ask());
    await until('an agent that finished later is asleep', idle.status, ({ pid }) => pid === null);

    builder.script.open('built');
    await approveNext();
    expect(await builder.said(id, 2)).toEqual(['I will report.', 'PASSED']);
    await until('it sleeps at last', builder.status, ({ pid }) => pid === null);
  });

  test('of a runtime that does not announce it is reported once it is quiet', async () => {
    const later = [{ wait: 'built' }, { say: 'Checking.' }, { tool: 'ls' }, { say: 'PASSED' }];
    const { ask, said, script } = await agent('plain', [[task('b', 'shell'), { later }, { say: 'Started.' }]]);
    const id = await ask();
    await said(id);
    script.open('built');
    expect(await said(id, 2)).toEqual(['Started.', 'PASSED']);
  });

  test('that begins under a new prompt can ask for approval, and keeps its own text', async () => {
    const own = [
      task('t', 'turn'),
      { say: 'Checking.' },
      { askSilently: { command: 'make' } },
      { say: 'PASSED' },
      done('t'),
    ];
    const { ask, said } = await agent('busy', [[...own, { say: 'The answer.' }]]);
    const id = await ask();
    await approveNext();
    expect(await said(id, 2)).toEqual(['The answer.', 'PASSED']);
  });

  test.each(['stop', 'kill'] as const)('is reported as lost, once, after a %s of the host', async (end) => {
    const { host } = workspace;
    const { ask, said } = await agent(`cut-${end}`, [[task('b', 'shell'), { say: 'Started.' }], [{ say: 'Here.' }]]);
    const id = await ask();
    await said(id);
    await host[end]();
    await host.start();
    await said(id, 2);
    await host.stop();
    await host.start();
    await ask('still there?', { replyTo: id });
    expect(await said(id, 3)).toEqual(['Started.', expect.stringMatching(/^My host restarted before/), 'Here.']);
  });

  test('is called that by a notice and by `why`, and does not hold up `wait`', async () => {
    const { ada } = workspace;
    const { ask, said } = await agent('paused', [[task('b', 'shell'), { say: 'Started.' }]]);
    const id = await ask();
    await said(id);
    await ada.wilco('agents', 'stop', 'paused');
    const notice = await until('there is a notice', async () => (await threadOf(ada.client, id))[2]);
    expect(notice.text).toMatch(/^The report on @paused's background work is held/);
    expect((await ada.run(['why', id])).stdout).toContain('(the report on its background work)');
    expect(await ada.run(['wait', id])).toMatchObject({ code: 0, stdout: expect.stringContaining('Started.') });
  });

  test('that ends with its process is reported as lost', async () => {
    const { ask, said, script, status } = await agent('doomed', [
      [task('b', 'shell'), { later: [{ wait: 'die' }, { exit: 1 }] }, { say: 'Started.' }],
    ]);
    const id = await ask();
    await said(id);
    script.open('die');
    expect((await said(id, 2))[1]).toBe(
      'I could not finish the work that I left running: my runtime was stopped. Ask me again to pick it up.',
    );
    const { lastError } = await until('its follow-up is counted', status, ({ usage }) => usage?.turns === 2);
    expect(lastError?.text).toContain('the runtime exited');
  });
});

test('a slash command is run as it was typed, for the owner alone, and leaves the asking mode on', async () => {
  const { ask, said, script } = await agent(
    'tidy',
    [[{ setMode: 'auto' }, { notice: 'Tidied.' }], [{ say: 'Prose.' }]],
    { respondTo: 'anyone' },
  );
  const id = await ask('/tidy now');
  expect(await said(id)).toEqual(['Tidied.']);
  await ask('/tmp is full', { replyTo: id });
  await said(id, 2);
  expect(script.turns).toMatchObject([
    { prompt: '/tidy now' },
    { prompt: expect.stringContaining('You are tidy'), mode: 'default' },
  ]);

  const bo = await workspace.addPerson('bo');
  expect((await bo.run(['ask', 'tidy', '/tidy now'])).stdout).toContain('only my owner can run slash commands');
  expect(script.turns).toHaveLength(2);
});
