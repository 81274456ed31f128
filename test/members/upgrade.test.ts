// Before migration 0006, an invite did not record who used it, and a removal only marked the person.
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { removeFromRelay } from '../../src/protocol/templates.ts';
import { openEngine } from '../../src/store/store.ts';
import { tablesOf } from '../backup/tables.ts';
import { onBothEngines } from '../support/engines.ts';
import { startReceiver } from '../support/receiver.ts';
import { relayOn, type TestRelay } from '../support/relay.ts';
import { callHook } from '../workflows/support.ts';
import { addAdmin, addBusyPerson, claim, invite } from './support.ts';

/** Puts the database back in the old format, with `changes` made to the people that it names, and upgrades it. */
const upgradeFromOldFormat = (relay: TestRelay, changes: Record<string, object> = {}) =>
  relay.restart(async () => {
    const engine = await openEngine({ database: relay.database, onError: console.error });
    const db = engine.writer;
    for (const table of ['link', 'identity'] as const) {
      for (const { id, body } of await db.selectFrom(table).select(['id', 'body']).execute()) {
        const { seq: _seq, joined: _joined, ...old } = JSON.parse(body);
        const changed = JSON.stringify({ ...old, ...changes[old.name] });
        await db.updateTable(table).set({ body: changed }).where('id', '=', id).execute();
      }
    }
    await sql`drop index link_by_state`.execute(db);
    await sql`alter table link drop column state`.execute(db);
    await sql`delete from migration where name = '0006-invites'`.execute(db);
    await engine.close();
  });

onBothEngines('after the upgrade', (engine) => {
  test('an old invite works until someone who may have used it is removed', async () => {
    const relay = await relayOn(engine);
    const [ada, old, bo, cy] = [relay.ada.wilco, await invite(relay.ada), relay.actor('bo'), relay.actor('cy')];
    await claim(bo, old);
    await upgradeFromOldFormat(relay);
    await claim(cy, old);
    await ada.publish(removeFromRelay((await relay.person('newcomer')).pubkey));
    expect(await ada.call('invites.list', {})).toMatchObject([{ uses: 3, joined: ['cy'], isJoinedComplete: false }]);

    const fresh = await invite(relay.ada);
    await ada.publish(removeFromRelay(bo.pubkey));
    expect(await ada.call('invites.list', {})).toMatchObject([{ id: fresh.id }]);
  });

  test('someone who was removed earlier needs a new invite, and gets nothing back', async () => {
    const relay = await relayOn(engine);
    const { bo, usedInvite, host, hook } = await addBusyPerson(relay);
    const { url } = await startReceiver();
    await relay.ada.wilco.call('notifiers.allow', { url });
    await bo.wilco.call('notifiers.add', { kind: 'webhook', url });
    const pairing = await bo.wilco.call('links.pair', {});
    await invite(await addAdmin(relay, 'demoted'));
    await upgradeFromOldFormat(relay, { bo: { removed: true }, demoted: { role: 'member' } });

    expect(await relay.ada.wilco.call('invites.list', {})).toMatchObject([{ id: usedInvite.id }]);
    await expect(claim(bo, usedInvite)).rejects.toThrow('before you were removed');
    await claim(bo, await invite(relay.ada));
    expect((await callHook(hook)).code).toBe(404);
    expect((await tablesOf(relay.database)).notifier).toEqual([]);
    await expect(host.beat()).rejects.toMatchObject({ reason: 'unpaired' });
    await expect(claim(relay.actor('host'), pairing)).rejects.toMatchObject({ reason: 'invite_invalid' });
  });
});
