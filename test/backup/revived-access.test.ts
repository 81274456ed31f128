import { cpSync, existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { backUp } from '../../src/admin/backup/backup.ts';
import { restore } from '../../src/admin/backup/restore.ts';
import { listRevivedAccess } from '../../src/admin/backup/revived-access.ts';
import { revivedAccessLines } from '../../src/cli/text/restore.ts';
import { Home } from '../../src/home/home.ts';
import { Directory } from '../../src/protocol/directory.ts';
import { digest } from '../../src/protocol/event.ts';
import { removeFromRelay } from '../../src/protocol/templates.ts';
import { addRecovery, recover, rotate } from '../keys/support.ts';
import { onBothEngines, sqlite } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { relayOn } from '../support/relay.ts';
import { scratchDir } from '../support/scope.ts';
import { create } from '../workflows/support.ts';
import { makeRelayHome } from './sample-workspace.ts';

const newHome = () => new Home(join(scratchDir(), 'home'));
const labelOf = ({ person, type, name }) => [person, type, name ?? []].flat().join(' ');

onBothEngines('a restore', (engine) => {
  test('lists what works again, names what had ended, and tells a newer key what to do', async () => {
    const relay = await relayOn(engine);
    const { ada } = relay;
    const [bo, cy] = [await rotate(relay, await relay.person('bo')), await relay.person('cy')];
    const code = await addRecovery(relay, bo);
    await (await createManualHost(relay)).place('scout');
    await relay.outsideAgent('fizz', cy);
    const [kept, leaked] = [
      await create(ada, 'general', { on: 'webhook' }, 'a'),
      await create(ada, 'general', { on: 'webhook' }, 'b'),
    ];
    const file = join(scratchDir(), 'backup.wilco');
    await backUp(makeRelayHome(newHome(), relay), file, relay);

    const newBo = await rotate(relay, bo);
    await ada.wilco.publish(removeFromRelay(cy.pubkey));
    await ada.wilco.call('hosts.remove', { name: 'laptop' });
    await ada.wilco.call('workflows.newSecret', { workflow: leaked.id });

    const alone = await restore(newHome(), file, { database: await sqlite.database() });
    expect(alone.comparedWith).toBeNull();
    expect(alone.access).toHaveLength(9);
    expect(alone.access).toContainEqual({
      type: 'key',
      person: 'bo',
      name: null,
      id: bo.pubkey,
      since: expect.any(Number),
      hadEnded: null,
    });

    const database = await engine.database();
    const { access } = await restore(newHome(), file, { database, compare: relay.database });
    expect(access.filter(({ hadEnded }) => hadEnded).map(labelOf)).toEqual([
      'ada host laptop',
      'ada agent scout',
      `ada webhook ${leaked.name}`,
      'bo key',
      'cy key',
      'cy outside_agent fizz',
    ]);
    expect(access.filter(({ hadEnded }) => hadEnded === false).map(({ id }) => id)).toEqual([
      ada.pubkey,
      kept.id,
      code.pubkey,
    ]);

    const restored = await relayOn(engine, { database, key: relay.options.key, ownerKey: ada.key });
    await expect(restored.actor('bo', newBo.key).wilco.call('me', {})).rejects.toMatchObject({
      reason: 'not_a_member',
      message: expect.stringMatching(/restored from a backup.*recovery code from before it.*reset link/),
    });
    expect((await (await recover(restored, code)).wilco.call('me', {})).me.name).toBe('bo');
  });
});

test('a home with a newer key is never overwritten, and is compared where it is or after it is moved', async () => {
  const home = newHome();
  cpSync(scratchDir(), home.dir, { recursive: true });
  const relay = await relayOn(sqlite, { database: home.path('wilco.db') });
  const file = join(scratchDir(), 'backup.wilco');
  await backUp(makeRelayHome(home, relay), file, relay);
  const newer = await rotate(relay, relay.ada);
  home.saveKey('identity', newer.key);
  const restoreInto = (target: Home, compare?: string) =>
    restore(target, file, { database: target.path('wilco.db'), compare });
  const ended = [{ id: relay.ada.pubkey, hadEnded: true }];

  await expect(restoreInto(home)).rejects.toThrow(/Do not delete it.*--compare/);
  expect(await restoreInto(newHome())).toMatchObject({ comparedWith: home.dir, access: ended });

  await relay.restart(async () => {
    const moved = new Home(`${home.dir}.old`);
    renameSync(home.dir, moved.dir);
    for (const wrong of [scratchDir(), file, (await relayOn(sqlite)).database])
      await expect(restoreInto(home, wrong)).rejects.toThrow(/Cannot compare/);
    expect(existsSync(home.dir)).toBe(false);
    expect(await restoreInto(home, moved.dir)).toMatchObject({ comparedWith: moved.dir, access: ended });
    expect(moved.key('identity').pubkey).toBe(newer.pubkey);
  });
});

function recordsOf(identities) {
  return { workspace: '', workflows: [], directory: new Directory(new Map(identities.map((it) => [it.pubkey, it]))) };
}
const person = (name: string, role = 'member') => ({ type: 'person', pubkey: digest(name), name, role });

test('a token is listed unless it was revoked before the backup, or has expired', () => {
  const token = (name: string, more = {}) => ({
    type: 'token',
    pubkey: digest(name),
    owner: digest('bo'),
    name,
    createdAt: 1,
    expiresAt: 20,
    ...more,
  });
  const dead = [token('old', { expiresAt: 5 }), token('gone', { removed: true })];
  const before = recordsOf([person('bo'), token('ci'), token('cron'), ...dead]);
  const after = recordsOf([person('bo'), token('ci', { removed: true }), token('cron'), ...dead]);
  expect(listRevivedAccess(before, after, 10)).toMatchObject([
    { type: 'key', hadEnded: false },
    { type: 'token', name: 'ci', hadEnded: true },
    { type: 'token', name: 'cron', hadEnded: false },
  ]);
});

test('the list for 200 people is short, begins with the owner, and hides nothing that had ended', () => {
  const people = [...Array.from({ length: 199 }, (_, index) => person(`p${index}`)), person('zoe', 'owner')];
  const access = listRevivedAccess(recordsOf(people), recordsOf(people.filter(({ name }) => name !== 'p99')), 0);
  const result = { access, comparedWith: '/old', accessFile: '/list.txt' };
  const lines = revivedAccessLines(result);
  expect(lines.length).toBeLessThan(35);
  expect(lines.join('\n')).toMatch(/ALSO.*\n +zoe [\s\S]*180 more. All are listed in \/list.txt[\s\S]*p99 +key/);
  expect(revivedAccessLines(result, Infinity).length).toBeGreaterThan(200);
});
