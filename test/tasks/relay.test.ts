import { expect, test } from 'vitest';
import { discard, readPatch } from '../../src/client/tasks.ts';
import type { Wilco } from '../../src/client/wilco.ts';
import { fileTags } from '../../src/protocol/files.ts';
import { OPT_IN_KINDS } from '../../src/protocol/filter.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import * as templates from '../../src/protocol/templates.ts';
import { onBothEngines } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { until } from '../support/until.ts';
import { Wire } from '../support/wire.ts';
import { addRevision, branchOf, commitOf } from './manual-revisions.ts';

const SILENT = { type: 'final' as const, events: [] };
const FAILED = { status: 'failed' as const, output: 'SECRET output' };

const patchOf = async (wilco: Wilco, id: string) => {
  const { task, revision, files } = await wilco.call('tasks.diff', { id });
  return Buffer.from(await readPatch(wilco, { task, revision: revision.commit, scope: 'task' }, files)).toString();
};

onBothEngines('tasks', (engine) => {
  /** ada's builder answers her and bo, but not cy. */
  async function setUp() {
    const relay = await relayOn(engine);
    const [bo, cy, host] = [await relay.person('bo'), await relay.person('cy'), await createManualHost(relay)];
    await host.place('builder', { respondTo: [bo.pubkey] });
    await host.beat();
    const ada = relay.ada.wilco;
    const get = (id: string, wilco = ada) => wilco.call('tasks.get', { id });
    return { relay, ada, bo, cy, host, get };
  }

  async function startTask() {
    const made = await setUp();
    const { id } = await made.ada.send('general', '@builder fix the login\nIt fails on Mondays.');
    return { ...made, id, turn: await made.host.take() };
  }

  test('a person who may not read a patch gets it by no route', async () => {
    const { relay, ada, bo, cy, host, id, turn, get } = await startTask();
    const wire = await Wire.as(relay.url, cy);
    await wire.subscribe({}, { kinds: [...OPT_IN_KINDS] });
    const hashes = await addRevision(host, turn, '+SECRET', { hasCheck: true });
    await host.answer(turn, 'Done.');
    const check = await host.take();
    await host.call('check', { delivery: check.delivery, check: FAILED });
    await host.finish(check, SILENT);
    expect([await patchOf(ada, id), await patchOf(bo.wilco, id)]).toEqual(['+SECRET', '+SECRET']);
    expect((await get(id, bo.wilco)).check).toEqual(FAILED);

    const refused = { code: 'auth_error' };
    const calls = ['tasks.get', 'tasks.list', 'tasks.diff', 'why', 'needs', 'inbox'] as const;
    const seen = await Promise.all(calls.map((name) => cy.wilco.call(name, { id })));
    expect(seen[2]).toMatchObject({ files: [{ path: 'a.txt' }], revision: { check: { status: 'failed' } } });
    await expect(patchOf(cy.wilco, id)).rejects.toMatchObject(refused);
    for (const sha256 of hashes) {
      const file = { sha256, size: 1, url: `${relay.url}/media/${sha256}`, type: 'text/plain', name: 'x' };
      for (const wilco of [cy.wilco, ada, host.clientOf(turn.agent)]) {
        await expect(wilco.download(file)).rejects.toMatchObject({ code: 'not_found' });
        await expect(
          wilco.publish(templates.message('x', [['h', relay.general], ...fileTags([file])])),
        ).rejects.toThrow(/not stored/);
      }
    }

    // Through an agent that answers her: ada's, her own outside one, or one on a host of her own.
    const helper = await host.place('helper', { respondTo: 'anyone' });
    await cy.wilco.send('general', '@helper read it out', { replyTo: id });
    await expect(patchOf(host.clientOf(helper.pubkey, await host.take()), id)).rejects.toMatchObject(refused);
    await expect(patchOf(helper, id)).rejects.toMatchObject(refused);
    await expect(patchOf((await relay.outsideAgent('spy', cy, 'owner')).wilco, id)).rejects.toMatchObject(refused);
    const herHost = await createManualHost(relay, cy, 'desktop');
    await herHost.place('mine', { respondTo: 'anyone' });
    expect(await herHost.call('tasks', { ids: [id] })).toEqual([]);
    await ada.send('general', '@mine have a look', { replyTo: id });
    const herTurn = await herHost.take();
    const page = { task: id, branch: branchOf(turn).id, revision: commitOf('+SECRET'), offset: 0 };
    for (const delivery of [undefined, herTurn.delivery, turn.delivery])
      await expect(herHost.call('pack', { ...page, delivery })).rejects.toMatchObject(refused);
    await expect(addRevision(herHost, herTurn, '+hers')).rejects.toMatchObject(refused);
    await expect(herHost.call('landed', { ...page, commit: page.revision, isByCommand: true })).rejects.toMatchObject(
      refused,
    );
    await expect(herHost.call('check', { delivery: check.delivery, check: null })).rejects.toMatchObject(refused);
    await expect(discard(cy.wilco, await get(id), (await get(id)).branches[0])).rejects.toMatchObject(refused);

    await until('the receipts have come', () => wire.frames.some((frame) => frame[2]?.kind === Kind.receipt));
    const status = await herHost.call('tasks', { ids: [id] });
    expect(
      JSON.stringify([seen, wire.frames, status, herTurn, await cy.wilco.call('search', { text: 'SECRET' })]),
    ).not.toContain('SECRET');
  });

  test('what is delegated from a DM is one task, which its agents can read and other people cannot find', async () => {
    const { relay, ada, cy, host, get } = await setUp();
    const lead = await host.place('lead');
    const { id } = await ada.send('@lead', 'ship it');
    const leading = await host.take();
    const solo = await lead.createChannel('solo', {
      private: true,
      members: [(await ada.call('agents.get', { name: 'builder' })).pubkey],
    });
    const turnTag = ['turn', leading.delivery, '1'];
    const asked = await lead.publish(templates.message('@builder build it', [['h', solo.id], turnTag]));
    await host.answer(leading, 'Asked.');
    const building = await host.take();
    expect([building.task, building.thread]).toEqual([id, asked.id]);
    await addRevision(host, building, '+built');
    expect(await patchOf(host.clientOf(building.agent, building), id)).toBe('+built');
    expect(await get(asked.id)).toMatchObject({ id, title: 'ship it', agents: ['lead', 'builder'], state: 'working' });

    const [followUp] = (await ada.send(solo.id, '@builder and test it', { replyTo: asked.id })).deliveries;
    expect(followUp.task).toBe(id);
    await expect(get(id, cy.wilco)).rejects.toMatchObject({ code: 'not_found' });
    expect([await cy.wilco.call('tasks.list', {}), relay.errors]).toEqual([[], []]);
  });

  test("the owner can review what was asked in someone else's DM, without reading the request", async () => {
    const { ada, bo, host, get } = await setUp();
    const { id } = await bo.wilco.send('@builder', 'something private');
    const turn = await host.take();
    await expect(get(id)).rejects.toMatchObject({ code: 'not_found' });
    await addRevision(host, turn, '+work');
    await host.finish(turn, { type: 'error', detail: 'it broke', retry: false });
    expect((await ada.call('needs', {})).tasks).toMatchObject([{ id, title: '', state: 'review', waitsFor: ['ada'] }]);
    expect([await patchOf(ada, id), (await bo.wilco.call('needs', {})).tasks]).toEqual(['+work', []]);
  });

  test('a repeated revision is stored once, one that crosses with another is refused, and cost adds up once', async () => {
    const { host, id, turn, get } = await startTask();
    for (const after of [0, 0]) await addRevision(host, turn, '+one', { after });
    await expect(addRevision(host, turn, '+two', { after: 0 })).rejects.toMatchObject({ code: 'conflict' });
    expect(await get(id)).toMatchObject({
      title: 'fix the login',
      costUsd: null,
      revisions: [{ number: 1, message: id }],
    });
    const finish = () =>
      host.call(
        'finish',
        { ...turn, outcome: { type: 'error', detail: '', retry: false }, usage: { tokens: null, costUsd: 0.5 } },
        { 'wilco-agent': turn.agent },
      );
    await finish();
    await expect(finish()).rejects.toMatchObject({ code: 'conflict' });
    expect((await get(id)).costUsd).toBe(0.5);
  });

  test('a failed check goes back twice, and one that never finishes does not count as passed', async () => {
    const { ada, host, id, turn, get } = await startTask();
    await addRevision(host, turn, '+0', { hasCheck: true });
    await host.answer(turn, 'Done.');
    const isBusy = async () => (await host.call('tasks', { ids: [id] }))[0].isBusy;
    const rounds = [];
    for (const round of [1, 2, 3]) {
      const check = await host.take();
      const whileRunning = await isBusy();
      await host.call('check', { delivery: check.delivery, check: FAILED });
      rounds.push([check.automatic?.fixesLeft, whileRunning, await isBusy()]);
      if (round < 3) await addRevision(host, check, `+${round}`, { hasCheck: true });
      await host.finish(check, SILENT);
    }
    expect(rounds).toEqual([
      [2, false, true],
      [1, false, true],
      [0, false, false],
    ]);
    expect(await get(id)).toMatchObject({ state: 'review', check: FAILED });

    for (const _ of [1, 2]) await ada.call('tasks.check', { branch: branchOf(turn).id });
    expect(await get(id)).toMatchObject({ state: 'working', check: { status: 'running' } });
    await ada.call('cancel', { id: (await host.take()).delivery });
    expect(await get(id)).toMatchObject({
      state: 'review',
      check: { status: 'failed', output: expect.stringContaining('cancelled') },
    });
  });

  test('a conflict goes back to its agent once, and then waits for a person', async () => {
    const { host, id, turn, get } = await startTask();
    await addRevision(host, turn, '+one');
    const conflict = ({ delivery }) => host.call('conflict', { delivery, branch: branchOf(turn).id, files: ['a.txt'] });
    for (const _ of [1, 2]) await conflict(turn);
    await host.answer(turn, 'Done.');
    const merge = await host.take();
    await conflict(merge);
    await host.finish(merge, SILENT);
    expect([merge.automatic?.type, await get(id)]).toMatchObject(['merge', { state: 'blocked', waitsFor: ['ada'] }]);
  });

  test('a discard works with the host off, stops the work, and takes no later revision', async () => {
    const { ada, host, id, turn, get } = await startTask();
    await addRevision(host, turn, '+one', { hasCheck: true });
    await host.beat([turn], { mode: 'goodbye' });
    const task = await get(id);
    for (const _ of [1, 2]) await discard(ada, task, task.branches[0]);
    await addRevision(host, turn, '+late');
    expect(await get(id)).toMatchObject({ state: 'discarded', check: null, revisions: [{ number: 1 }] });
    const { messages } = await ada.call('messages.list', { channel: 'general', thread: id });
    expect(messages.filter(({ notice }) => notice === 'discarded')).toMatchObject([
      { text: 'ada discarded `wilco/work`.' },
    ]);
  });

  test("a host finds its agent's last answered turn by the start of the task's id", async () => {
    const { relay, ada, cy, host, id, turn } = await startTask();
    await host.answer(turn, 'Done.');
    await ada.send('general', '@builder more', { replyTo: id });
    const answered = await host.take();
    await host.answer(answered, 'Done too.');
    await ada.send('general', '@builder and more', { replyTo: id });
    const find = (prefix: string, by = host) => by.call('lastTurn', { agent: turn.agent, prefix });
    expect(await find(id.slice(0, 12))).toEqual({ turn: { task: id, delivery: answered.delivery } });
    expect(await find('0'.repeat(12))).toEqual({ turn: null });
    await expect(find(id, await createManualHost(relay, cy, 'desktop'))).rejects.toMatchObject({ code: 'auth_error' });
  });

  test('open tasks are listed first, however old', async () => {
    const { ada, host, turn } = await startTask();
    await addRevision(host, turn, '+open');
    await host.answer(turn, 'Done.');
    const later = await ada.send('general', '@builder and another');
    const second = await host.take();
    await addRevision(host, second, '+landed');
    await host.answer(second, 'Done.');
    await host.call('landed', {
      task: later.id,
      branch: branchOf(second).id,
      commit: commitOf('x'),
      isByCommand: true,
    });
    const list = async (since?: number) => (await ada.call('tasks.list', { since })).map(({ state }) => state);
    expect([await list(), await list(Date.now() + 60_000)]).toEqual([['review', 'landed'], ['review']]);
  });
});
