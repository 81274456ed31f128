import { expect, test } from 'vitest';
import { parseLink } from '../../src/protocol/links.ts';
import { setRelayRole } from '../../src/protocol/templates.ts';
import { onBothEngines } from '../support/engines.ts';
import { post, sharedRelay } from '../support/wire.ts';
import { addAdmin, claim, invite } from './support.ts';

onBothEngines('invites', (engine) => {
  const relay = sharedRelay(engine);
  const list = () => relay.ada.wilco.call('invites.list', {});

  test('are listed without their codes while they work, and an admin can revoke any', async () => {
    const [admin, link, bo] = [await addAdmin(relay, 'admin'), await invite(relay.ada, 3), relay.actor('bo')];
    await claim(bo, link);
    await claim(bo, link);
    await bo.wilco.call('links.pair', {});
    await relay.restart();

    const { id, expiresAt } = link;
    const expected = { id, by: 'ada', uses: 2, joined: ['bo'], isJoinedComplete: true, expiresAt };
    expect(await list()).toEqual([expected]);
    expect(JSON.stringify(expected)).not.toContain(parseLink(link.url).code);
    await expect(relay.actor('eve').wilco.call('links.claim', { code: id })).rejects.toMatchObject({
      reason: 'invite_invalid',
    });

    expect(await admin.wilco.call('invites.revoke', { id: id.slice(0, 8).toUpperCase() })).toEqual(expected);
    expect(await list()).toEqual([]);
    await expect(claim(relay.actor('late'), link)).rejects.toMatchObject({ reason: 'invite_invalid' });
    await expect(admin.wilco.call('invites.revoke', { id })).rejects.toMatchObject({ code: 'not_found' });
    expect((await bo.wilco.call('me', {})).me.name).toBe('bo');
  });

  test("a member and an owner's agent can neither list nor revoke them", async () => {
    const { id } = await invite(relay.ada);
    for (const { wilco } of [await relay.person('plain'), await relay.outsideAgent('fizz')]) {
      await expect(wilco.call('invites.list', {})).rejects.toMatchObject({ code: 'auth_error' });
      await expect(wilco.call('invites.revoke', { id })).rejects.toMatchObject({ code: 'auth_error' });
    }
  });

  test('one with no limit on its uses is listed', async () => {
    await post(`${relay.url}/api/invites`, relay.ada, {});
    expect(await list()).toContainEqual(expect.objectContaining({ uses: null }));
  });

  test("an admin's do not survive losing the role and getting it back", async () => {
    const admin = await addAdmin(relay, 'demoted');
    const link = await invite(admin);
    for (const role of ['member', 'admin'] as const) await relay.ada.wilco.publish(setRelayRole(admin.pubkey, role));
    await expect(claim(relay.actor('friend'), link)).rejects.toMatchObject({ reason: 'invite_invalid' });
  });
});
