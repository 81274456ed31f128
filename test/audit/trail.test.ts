import { join } from 'node:path';
import { expect, test } from 'vitest';
import { backUp } from '../../src/admin/backup/backup.ts';
import { restore } from '../../src/admin/backup/restore.ts';
import { Home } from '../../src/home/home.ts';
import { attest } from '../../src/protocol/attestation.ts';
import { auditEntrySchema } from '../../src/protocol/audit.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { parseLink } from '../../src/protocol/links.ts';
import * as templates from '../../src/protocol/templates.ts';
import { makeRelayHome } from '../backup/sample-workspace.ts';
import { startNode } from '../cluster/support.ts';
import { onBothEngines, postgresql } from '../support/engines.ts';
import { createManualHost } from '../support/manual-host.ts';
import { describeWith, postgres } from '../support/needs.ts';
import { type Actor, relayOn } from '../support/relay.ts';
import { scratchDir } from '../support/scope.ts';
import { event, post, signed } from '../support/wire.ts';

/** Oldest first. */
async function trailOf({ wilco }: Pick<Actor, 'wilco'>, input = {}) {
  const { entries } = await wilco.call('audit.list', input);
  expect(entries).toEqual(auditEntrySchema.array().parse(entries));
  return entries.reverse();
}

/** Each call returns the sentences that are new since the last, with `ID` for an invite's id. */
async function follow(reader: Actor) {
  let seen = 0;
  async function news() {
    const entries = (await trailOf(reader)).slice(seen);
    seen += entries.length;
    return entries.map(({ text }) => text.replace(/invite \w+/, 'invite ID'));
  }
  await news();
  return news;
}

async function twice(request: () => Promise<unknown>) {
  await request();
  await request();
}

onBothEngines('the audit trail', (engine) => {
  test('has each change to people once, by every route', async () => {
    const relay = await relayOn(engine);
    const { ada, url } = relay;
    const [bo, cy, di] = ['bo', 'cy', 'di'].map((name) => relay.actor(name));
    expect(await trailOf(ada)).toMatchObject([{ seq: 1, text: 'ada created the workspace' }]);
    const news = await follow(ada);

    const { code } = parseLink((await ada.wilco.call('links.invite', { uses: 5 })).url);
    await expect(bo.wilco.call('links.claim', { code, name: 'ada' })).rejects.toThrow('is taken');
    await twice(() => bo.wilco.call('links.claim', { code, name: 'bo' }));
    expect(await news()).toEqual(['ada created the invite ID for 5 people', "bo joined by ada's invite ID"]);

    const promotion = signed(ada, templates.setRelayRole(bo.pubkey, 'admin'));
    await twice(() => post(`${url}/events`, ada, promotion));
    await expect(bo.wilco.publish(templates.removeFromRelay(ada.pubkey))).rejects.toThrow('Nobody can remove');
    expect(await news()).toEqual(["ada changed bo's role from member to admin"]);

    const { body } = await post(`${url}/api/invites`, bo, {});
    await twice(() => post(`${url}/api/invites/claim`, cy, { code: body.code }));
    await cy.wilco.publish(templates.profile('cy'));
    await cy.wilco.publish(event(Kind.leaveRelay, [['-']]));
    const placeholder = `person-${cy.pubkey.slice(0, 6)}`;
    expect(await news()).toEqual([
      'bo created the invite ID for any number of people',
      `${placeholder} joined by bo's invite ID`,
      `${placeholder} chose the handle cy`,
      "bo's invite ID was revoked, because someone who had it is no longer a member",
      'cy left the workspace',
    ]);

    await twice(() => bo.wilco.publish(event(Kind.addToRelay, [['p', di.pubkey]])));
    await twice(() => ada.wilco.publish(templates.removeFromRelay(di.pubkey)));
    const added = `person-${di.pubkey.slice(0, 6)}`;
    expect(await news()).toEqual([`bo added ${added} as a member`, `ada removed ${added}`]);

    const [first] = [await bo.wilco.call('links.invite', {}), await bo.wilco.call('links.invite', {})];
    await news();
    await ada.wilco.call('invites.revoke', { id: first.id });
    expect((await trailOf(ada)).at(-1)).toMatchObject({ invite: first.id, cause: 'request' });
    await twice(() => ada.wilco.publish(templates.setRelayRole(bo.pubkey, 'member')));
    const handover = signed(ada, templates.setRelayRole(bo.pubkey, 'owner'));
    await twice(() => post(`${url}/events`, ada, handover));
    expect(await news()).toEqual([
      "ada revoked bo's invite ID",
      "ada changed bo's role from admin to member",
      "bo's invite ID was revoked, because bo is no longer an admin",
      'ada handed the workspace over to bo, and became an admin',
    ]);

    await relay.restart();
    expect(await news()).toEqual([]);
    const json = JSON.stringify(await trailOf(ada));
    expect([code, body.code].filter((secret) => json.includes(secret.slice(0, 8)))).toEqual([]);
  });

  test('has hosts and agents as they come and go, and not their edits', async () => {
    const relay = await relayOn(engine);
    const [ada, bo] = [relay.ada, await relay.person('bo')];
    const news = await follow(ada);

    const host = await createManualHost(relay, bo);
    const { key } = relay.actor('scout');
    const profile = key.sign(templates.profile('scout', attest(bo.key, key.pubkey)), Date.now());
    for (const parallel of [1, 2]) await host.call('place', { profile, respondTo: 'owner', parallel });
    await relay.outsideAgent('fizz', bo);
    expect(await news()).toEqual([
      'bo paired the host laptop',
      'bo added the agent scout on laptop',
      'bo added the outside agent fizz',
    ]);

    await ada.wilco.call('agents.remove', { name: 'fizz' });
    await bo.wilco.call('hosts.remove', { name: 'laptop' });
    expect(await news()).toEqual([
      "ada removed bo's agent fizz",
      'bo removed the agent scout',
      'bo unpaired the host laptop',
    ]);

    const stranger = relay.actor('stranger');
    const attested = relay.actor('attested', stranger.key, attest(bo.key, stranger.pubkey));
    await twice(() => attested.wilco.call('me', {}));
    await attested.wilco.publish(event(Kind.leaveRelay, [['-']]));
    const name = `agent-${attested.pubkey.slice(0, 6)}`;
    expect(await news()).toEqual([`bo added the outside agent ${name}`, `bo's agent ${name} left the workspace`]);

    await (await createManualHost(relay, bo, 'server')).place('builder');
    await bo.wilco.call('links.pair', {});
    await news();
    await ada.wilco.publish(templates.removeFromRelay(bo.pubkey));
    expect(await news()).toEqual(['ada removed bo', "ada removed bo's agent builder", "ada unpaired bo's host server"]);
  });

  test('leaves out terminal chats', async () => {
    const relay = await relayOn(engine);
    const host = await createManualHost(relay);
    const news = await follow(relay.ada);
    const { key } = relay.actor('term');
    const profile = key.sign(templates.profile('term', attest(relay.ada.key, key.pubkey)), Date.now());
    const settings = { session: 'a'.repeat(16), harness: null, repo: 'app', autonomy: 1, respondTo: 'owner' };
    const joining = { ...settings, profile, exactName: true, joins: [], leaves: [], duplicates: [] };
    const idle = { pid: null, activity: 'working', wakes: false, quietMs: 0, tool: null };
    const deliveries = { offered: [], fetched: [], dropped: [], declined: [], taken: [] };
    await host.beat([], { chats: [{ agent: key.pubkey, joining, ...idle, ...deliveries }] });

    expect(await relay.ada.wilco.call('hosts.remove', { name: 'laptop' })).toMatchObject({ agents: ['term'] });
    expect(await news()).toEqual(['ada unpaired the host laptop']);
  });

  test('is for the owner and admins, and for no agent of theirs', async () => {
    const relay = await relayOn(engine);
    const [ada, bo, fizz] = [relay.ada, await relay.person('bo'), await relay.outsideAgent('fizz')];
    const scout = await (await createManualHost(relay)).place('scout');
    for (const wilco of [bo.wilco, fizz.wilco, scout, relay.actor('stranger').wilco])
      await expect(wilco.call('audit.list', {})).rejects.toMatchObject({ code: 'auth_error' });

    await ada.wilco.publish(templates.setRelayRole(bo.pubkey, 'admin'));
    expect(await trailOf(bo)).toEqual(await trailOf(ada));
    await ada.wilco.publish(templates.setRelayRole(bo.pubkey, 'member'));
    await expect(trailOf(bo)).rejects.toThrow('owner and admins can read the audit trail');
  });

  test('is paged, and filtered by time and by a handle or a key, past or present', async () => {
    const relay = await relayOn(engine);
    const [ada, first] = [relay.ada, await relay.person('bo')];
    await ada.wilco.publish(templates.removeFromRelay(first.pubkey));
    const second = await relay.person('bo');
    await relay.outsideAgent('fizz', second);
    await ada.wilco.call('agents.remove', { name: 'fizz' });
    const { code } = parseLink((await ada.wilco.call('links.invite', {})).url);
    await first.wilco.call('links.claim', { code, name: 'robert' });

    const typesFor = async (person: string) => (await trailOf(ada, { person })).map(({ type }) => type);
    expect(await typesFor(second.pubkey)).toEqual(['member_joined', 'agent_added', 'agent_removed']);
    expect(await typesFor('@Bo')).toHaveLength(6);
    expect((await trailOf(ada, { person: 'robert' })).map(({ subject }) => subject)).toEqual(
      ['bo', 'bo', 'robert'].map((name) => ({ name, pubkey: first.pubkey })),
    );
    await expect(typesFor('robret')).rejects.toThrow('Did you mean @robert?');
    await expect(typesFor('b\u0000o')).rejects.toMatchObject({ code: 'not_found' });

    const all = await trailOf(ada);
    const since = all[4].at;
    expect(await trailOf(ada, { since })).toEqual(all.filter(({ at }) => at >= since));
    const pageBefore = (beforeSeq: number) => ada.wilco.call('audit.list', { beforeSeq, limit: 2 });
    expect(await pageBefore(5)).toEqual({ entries: [all[3], all[2]], hasMore: true });
    expect(await pageBefore(3)).toEqual({ entries: [all[1], all[0]], hasMore: false });
    expect(await trailOf(ada, { beforeSeq: Number.MAX_SAFE_INTEGER, since: 0.5 })).toEqual(all);
  });

  test('comes back with a backup, and says that it was restored', async () => {
    const database = await engine.database();
    const relay = await relayOn(engine);
    await relay.person('bo');
    const before = await trailOf(relay.ada);
    const home = makeRelayHome(new Home(scratchDir()), relay);
    const file = join(home.dir, 'backup.wilco');
    await backUp(home, file, relay);
    const { takenAt } = await restore(new Home(scratchDir()), file, { database });

    const restored = await relayOn(engine, { database, key: relay.options.key, ownerKey: relay.ada.key });
    await restored.ada.wilco.call('links.invite', {});
    expect(await trailOf(restored.ada)).toMatchObject([
      ...before,
      { seq: 4, type: 'workspace_restored', backupTakenAt: takenAt },
      { seq: 5, type: 'invite_created' },
    ]);
  });
});

describeWith(postgres, 'the audit trail on two nodes', () => {
  test('numbers concurrent changes with no gap, and has a request that both nodes get once', async () => {
    const relay = await relayOn(postgresql);
    const other = await startNode(relay);
    const { code } = parseLink((await relay.ada.wilco.call('links.invite', { uses: 10 })).url);
    const people = Array.from({ length: 10 }, (_, index) => relay.actor(`p${index}`));
    await Promise.all(
      people.flatMap((it) => [it.wilco, other.as(it)].map((at) => at.call('links.claim', { code, name: it.name }))),
    );
    const trail = await trailOf({ wilco: other.as(relay.ada) });
    expect(trail.map(({ seq }) => seq)).toEqual(Array.from({ length: 12 }, (_, index) => index + 1));
    expect(trail).toEqual(await trailOf(relay.ada));
  });
});
