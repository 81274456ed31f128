// In data from before keys could change, each person's history stays under one account when their key is replaced.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { restore } from '../../src/admin/backup/restore.ts';
import { replaceHostKey } from '../../src/admin/replace-host-key.ts';
import * as workflows from '../../src/client/workflows.ts';
import { Home } from '../../src/home/home.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import * as templates from '../../src/protocol/templates.ts';
import { readVisibleState } from '../backup/visible-state.ts';
import { reset, rotate } from '../keys/support.ts';
import { type Engine, onBothEngines, sqlite } from '../support/engines.ts';
import { type Actor, relayOn } from '../support/relay.ts';
import { scratchDir } from '../support/scope.ts';
import { until } from '../support/until.ts';
import { Wire } from '../support/wire.ts';

const path = (name: string) => join(fileURLToPath(new URL('./fixtures/0001', import.meta.url)), name);
const stored = JSON.parse(readFileSync(path('visible-state.json'), 'utf8'));
const firstKeyOf = (name: string) => stored.members.find((it) => it.startsWith(`${name} `)).split(' ')[1];

/** Everything but keys, times and the notices of resets. */
async function readAccount({ wilco }: Actor) {
  const { me } = await wilco.call('me', {});
  const channels = await wilco.call('channels.list', {});
  const pages = await Promise.all(channels.map(({ id }) => wilco.call('messages.list', { channel: id, limit: 1000 })));
  const names = (all) => all.map(({ name }) => name).sort();
  return {
    me: [me.name, me.role],
    channels: names(channels),
    messages: pages.flatMap(({ messages }) => messages.flatMap((it) => (it.notice ? [] : `${it.from}: ${it.text}`))),
    unread: await wilco.call('unread.list', {}),
    inbox: (await wilco.call('inbox', {})).deliveries.map(({ id }) => id),
    agents: names((await wilco.call('agents.list', {})).filter(({ owner }) => owner === me.name)),
    hosts: names(await wilco.call('hosts.list', {})),
    workflows: names((await wilco.call('workflows.list', {})).filter(({ author }) => author === me.name)),
    notifiers: (await wilco.call('notifiers.list', {})).map(({ id }) => id),
  };
}

async function changeOwnMessages({ wilco, name, pubkey }: Actor) {
  const own = stored.messages.filter(({ from }) => from === name);
  for (const { id } of own) {
    await wilco.edit(id, 'edited');
    expect(await wilco.call('messages.get', { id })).toMatchObject({ from: name, pubkey, text: 'edited' });
  }
  for (const { id } of own.toReversed()) {
    await wilco.delete(id);
    await expect(wilco.call('messages.get', { id })).rejects.toMatchObject({ code: 'not_found' });
  }
}

async function changeOwnWorkflow({ wilco }: Actor, name: string) {
  const flow = await wilco.call('workflows.get', { workflow: name });
  expect(await workflows.run(wilco, flow)).toMatchObject({ trigger: 'manual' });
  const saved = await workflows.save(wilco, flow.channel, `${flow.source}\n`);
  expect(saved).toMatchObject({ id: flow.id, replaced: true, webhook: flow.webhook });
  await workflows.remove(wilco, saved);
  await expect(wilco.call('workflows.get', { workflow: name })).rejects.toMatchObject({ code: 'not_found' });
}

async function expectOneAccountEach(engine: Engine, home: Home, database: string) {
  const relay = await relayOn(engine, { database, key: home.key('relay'), ownerKey: home.key('identity') });
  home.saveWorkspace({ ...home.workspace(), url: relay.url });
  // Once the year in which the fixture was made has ended, its yearly workflow has a run to catch up on.
  await until('the schedule has caught up', async () => {
    const { wilco } = relay.ada;
    const { nextAt } = await wilco.call('workflows.get', { workflow: 'Yearly' });
    const runs = await wilco.call('workflows.runs', { workflow: 'Yearly' });
    return nextAt > wilco.now() && runs.every(({ state }) => state === 'done');
  });
  const before = await readAccount(relay.ada);
  expect(before).toMatchObject({ me: ['ada', 'owner'], hosts: ['laptop', 'vm'], workflows: ['Yearly'] });
  const ada = await rotate(relay, relay.ada);
  home.saveKey('identity', ada.key);
  expect((await replaceHostKey(home)).host?.name).toBe('vm');
  expect(await readAccount(ada)).toEqual(before);
  const members = stored.members.map((it) => it.replace(relay.ada.pubkey, ada.pubkey));
  expect(await readVisibleState(ada.wilco)).toEqual({ ...stored, members });

  // The fixture has no key of bo's or cy's, so they are as people who have lost theirs.
  const [bo, cy] = [await reset(relay, 'bo', ada), await reset(relay, 'cy', ada)];
  const [bos, cys] = [await readAccount(bo), await readAccount(cy)];
  expect(bos).toMatchObject({ me: ['bo', 'member'], channels: ['@ada', 'closed', 'general'] });
  expect(bos.messages).toEqual(expect.arrayContaining(['ada: between us', 'bo: @ada a reply']));
  expect(bos.unread.map(({ channel }) => channel)).toContain((await ada.wilco.channel('@bo')).id);
  expect((await bo.wilco.send('@ada', 'back')).channel).toBe((await ada.wilco.channel('@bo')).id);
  expect(cys).toMatchObject({ me: ['cy', 'member'], workflows: ['Doomed'], notifiers: [expect.any(String)] });
  await cy.wilco.call('notifiers.remove', { id: cys.notifiers[0] });
  await cy.wilco.publish(templates.editChannel((await cy.wilco.channel('closed')).id, { archived: 'false' }));

  const wire = await Wire.as(relay.url, bo);
  const listReactions = () => wire.query({ kinds: [Kind.reaction], '#e': [stored.messages[1].id] });
  const [reaction] = await listReactions();
  expect(reaction.pubkey).toBe(firstKeyOf('bo'));
  await wire.try(templates.reaction(stored.messages[1].id, '👍'));
  expect(await listReactions()).toEqual([reaction]);
  await wire.publish(templates.deletion(relay.general, reaction.id));
  expect(await listReactions()).toEqual([]);

  await changeOwnWorkflow(ada, 'Yearly');
  await changeOwnWorkflow(cy, 'Doomed');
  await changeOwnMessages(bo);
  await changeOwnMessages(ada);
}

function unpackHome() {
  const home = new Home(scratchDir());
  cpSync(path('home'), home.dir, { recursive: true });
  writeFileSync(home.path('wilco.db'), gunzipSync(readFileSync(path('wilco.db.gz'))));
  return home;
}

test('every person in a SQLite database of format 0001 keeps one account', async () => {
  const home = unpackHome();
  await expectOneAccountEach(sqlite, home, home.path('wilco.db'));
});

onBothEngines('a backup of format 0001', (engine) => {
  test('has one account for every person', async () => {
    const [home, database] = [new Home(scratchDir()), await engine.database()];
    const { access } = await restore(home, path('backup.wilco'), { database, agents: true, compare: unpackHome().dir });
    const keys = access.filter(({ type }) => type === 'key');
    expect(keys).toMatchObject(
      ['ada', 'bo', 'cy'].map((person) => ({ person, id: firstKeyOf(person), hadEnded: false })),
    );
    await expectOneAccountEach(engine, home, database);
  });
});
