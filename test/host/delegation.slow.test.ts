import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addScripted } from '../agents/scripted.ts';
import { onBothEngines } from '../support/engines.ts';
import { until } from '../support/until.ts';
import { LONG_LEASE, sharedWorkspace, startWorkspace, threadOf, untilDelivery } from '../support/workspace.ts';
import { answersOf, textsBy } from './threads.ts';

onBothEngines('an agent mentions an agent whose host is offline', (engine) => {
  /** ada's builder asks bo's scout. */
  async function setUp() {
    const workspace = await startWorkspace({ engine, env: LONG_LEASE });
    const { ada } = workspace;
    const bo = await workspace.addPerson('bo');
    const builder = await addScripted(ada, 'builder', [
      [{ say: '@scout find the bug' }],
      [{ recall: 'line \\d+|is expired' }],
    ]);
    const scout = await addScripted(bo, 'scout', [[{ say: 'It is in line 7' }]], { respondTo: 'anyone' });
    await bo.host.start();
    await bo.host.stop();
    return { ada, bo, builder, scout };
  }

  test('the ask is held with a notice, answered once when the host starts, and wakes the asker', async () => {
    const { ada, bo, builder, scout } = await setUp();
    const { id } = await ada.client.send('general', '@builder fix the bug');
    await untilDelivery(ada.client, id, { state: 'held', reason: 'delegated' });
    const [, ask, notice] = await threadOf(ada.client, id);
    expect(ask).toMatchObject({ from: 'builder', text: '@scout find the bug' });
    expect(notice).toMatchObject({ notice: 'offline', text: expect.stringContaining('scout') });
    await untilDelivery(ada.client, ask.id, { to: 'scout', state: 'held', reason: 'offline' });

    await bo.host.start();
    expect(await answersOf(ada, id, 'builder')).toEqual(['@scout find the bug', 'line 7']);
    expect(await textsBy(ada, id, 'scout')).toEqual(['It is in line 7']);
    expect(scout.turns).toHaveLength(1);
    expect(builder.turns[1].session).toBe(builder.turns[0].session);
  });

  test("the agent's own `send` reports the hold, and the expiry wakes the agent", async () => {
    const { ada, builder, scout } = await setUp();
    const { key, authTag } = builder.agent;
    const env = {
      WILCO_RELAY_URL: ada.home.workspace().url,
      WILCO_PRIVATE_KEY: key.exportNsec(),
      WILCO_AUTH_TAG: JSON.stringify(authTag),
    };
    builder.rewrite([[{ recall: 'scout is expired' }]]);
    const { json: sent } = await ada.run(['send', 'general', '@scout are you there?', '--within', '1s', '--json'], {
      env,
    });
    expect(sent.deliveries).toMatchObject([{ to: 'scout', state: 'held', reason: 'offline' }]);
    expect(await threadOf(ada.client, sent.id)).toContainEqual(expect.objectContaining({ notice: 'offline' }));

    await untilDelivery(ada.client, sent.id, { state: 'expired' });
    await until(
      'builder has reported the expiry',
      () => textsBy(ada, sent.id, 'builder'),
      (texts) => texts.includes('scout is expired'),
    );
    expect(scout.turns).toEqual([]);
  });
});

onBothEngines('`wilco ask` of an agent that delegates to two others', (engine) => {
  const workspace = sharedWorkspace({ engine });

  async function addTeam(team: string) {
    const { ada } = workspace;
    const ask = `@${team}-builder build it, and @${team}-tester test it`;
    return {
      lead: await addScripted(ada, `${team}-lead`, [[{ say: ask }], [{ recall: 'result-\\w+' }]]),
      builder: await addScripted(ada, `${team}-builder`, [[{ say: 'result-built' }]], { type: 'exec' }),
      tester: await addScripted(ada, `${team}-tester`, [[{ wait: 'go' }, { say: 'result-tested' }]], { type: 'exec' }),
    };
  }

  test.each([
    ['stream', ['--channel', 'general']],
    ['dm', []],
  ])('prints the answer that follows both results, from a %s', async (team, where) => {
    const { lead, builder, tester } = await addTeam(team);
    const asking = workspace.ada.run(['ask', `${team}-lead`, 'ship it', ...where]);
    expect((await lead.turn(2)).prompt).toContain(`Still to answer: ${team}-tester`);
    tester.open('go');
    expect(await asking).toMatchObject({ code: 0, stdout: 'result-built result-tested\n' });
    expect([lead, builder, tester].map(({ turns }) => turns.length)).toEqual([3, 1, 1]);
    expect(lead.turns[2].prompt).not.toContain('result-built');
  });

  test('a session that is lost between two results is given the first again', async () => {
    const { ada } = workspace;
    const { lead, tester } = await addTeam('sleepy');
    const { id } = await ada.client.send('@sleepy-lead', 'ship it');
    await until('it has read the first', async () => (await textsBy(ada, id, 'sleepy-lead')).includes('result-built'));
    await ada.wilco('agents', 'sleep', 'sleepy-lead');
    rmSync(join(lead.dir, 'sessions'), { recursive: true });
    tester.open('go');
    expect((await answersOf(ada, id, 'sleepy-lead')).at(-1)).toBe('result-built result-tested');
    expect(lead.turns[2].session).not.toBe(lead.turns[1].session);
  });

  test('asks from a DM go to one Solo chat of both agents and the owner, which is used again', async () => {
    const { ada } = workspace;
    const turns = [[{ say: '@helper add them' }], [{ say: 'done' }]];
    await addScripted(ada, 'chief', [...turns, ...turns]);
    await addScripted(ada, 'helper', [[{ say: '4' }]], { type: 'exec' });
    for (const text of ['2 and 2', '1 and 3'])
      await answersOf(ada, (await ada.client.send('@chief', text)).id, 'chief');

    const chats = (await ada.client.call('channels.list', {})).filter(
      ({ type, members }) => type === 'solo' && members.includes('chief'),
    );
    expect(chats.map(({ members }) => members.toSorted())).toEqual([['ada', 'chief', 'helper']]);
    const { messages } = await ada.client.call('messages.list', { channel: chats[0].id });
    expect(messages.map(({ text }) => text)).toEqual(['@helper add them', '4', '@helper add them', '4']);
  });
});
