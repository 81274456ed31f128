import { parseLink } from '../../src/protocol/links.ts';
import { setRelayRole } from '../../src/protocol/templates.ts';
import { createManualHost } from '../support/manual-host.ts';
import type { Actor, TestRelay } from '../support/relay.ts';
import { addRevision } from '../tasks/manual-revisions.ts';
import { create } from '../workflows/support.ts';

export const claim = ({ wilco, name }: Actor, { url }: { url: string }) =>
  wilco.call('links.claim', { code: parseLink(url).code, name });

export const invite = ({ wilco }: Pick<Actor, 'wilco'>, uses = 5) => wilco.call('links.invite', { uses });

export async function addAdmin(relay: TestRelay, name: string) {
  const admin = await relay.person(name);
  await relay.ada.wilco.publish(setRelayRole(admin.pubkey, 'admin'));
  return admin;
}

/** bo joins by an invite with uses to spare, and gets a host, an agent, a webhook and a task to land. */
export async function addBusyPerson(relay: TestRelay) {
  const [bo, usedInvite] = [relay.actor('bo'), await invite(relay.ada)];
  await claim(bo, usedInvite);
  const host = await createManualHost(relay, bo, 'desktop');
  const agent = await host.place('builder');
  await host.beat();
  const { id: task } = await bo.wilco.send('general', '@builder fix the login');
  const turn = await host.take();
  await addRevision(host, turn, 'a patch');
  await host.answer(turn, 'Fixed.');
  const hook = await create(bo, relay.general, { on: 'webhook' }, 'deployed');
  return { bo, usedInvite, host, agent, task, hook };
}
