// The workspace that every run begins with, made once.
import { parseLink } from '../../../src/protocol/links.ts';
import { createChannel, profile } from '../../../src/protocol/templates.ts';
import { onPlatform } from '../platform/install.ts';
import { agents, channels, hosts, keys } from './fixtures.ts';
import { linkOf, loadAgent } from './host.ts';
import { clientOf } from './people.ts';
import { World } from './world.ts';

async function populate() {
  const claim = (name: string, { url }: { url: string }) =>
    clientOf(name).call('links.claim', { code: parseLink(url).code, name });
  const ada = clientOf('ada');
  await claim('bo', await ada.call('links.invite', {}));
  for (const [host, owner] of Object.entries(hosts)) await claim(host, await clientOf(owner).call('links.pair', {}));
  for (const [name, { host, ...settings }] of Object.entries(agents)) {
    const { key, authTag } = loadAgent(keys[name].pubkey);
    await linkOf(host).call('place', () => ({ ...settings, profile: key.sign(profile(name, authTag), Date.now()) }));
  }
  const members = [keys.lead.pubkey, keys.clerk.pubkey];
  await ada.publish(createChannel({ id: channels.vault, name: 'vault', private: true, members }));
}

/** Creates the workspace, and returns the database's bytes. */
export function createWorkspaceImage() {
  const world = new World(0);
  const { timeline, relay, disk } = world;
  return onPlatform(world, async () => {
    relay.start();
    while (!relay.isHealthy) await world.step();
    let outcome: PromiseSettledResult<void> | undefined;
    timeline.driver.after(0, async () => {
      [outcome] = await Promise.allSettled([populate()]);
    });
    while (!outcome) await world.step();
    if (outcome.status === 'rejected') throw outcome.reason;
    return disk.database.serialize();
  });
}
