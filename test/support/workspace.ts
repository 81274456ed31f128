// A workspace of real processes, from `dist/wilco.cjs`. ada owns it.
import { beforeAll } from 'vitest';
import { connect, type Delivery, type Wilco } from '../../src/client/index.ts';
import { Key } from '../../src/protocol/keys.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { profile } from '../../src/protocol/templates.ts';
import { type Engine, sqlite } from './engines.ts';
import { Machine } from './machine.ts';
import type { Env } from './processes.ts';
import { suiteScope, testScope } from './scope.ts';
import { until } from './until.ts';

export interface WorkspaceOptions {
  engine?: Engine;
  /** Settings and other variables, for every process on every machine. */
  env?: Env;
  /**
   * `parts` (the default): a relay and a host, as `relay` and `host`, with no agent yet.
   * `relay`: the same, with the host not started. `up`: the real first run, under a keeper, with `doctor`.
   */
  run?: 'parts' | 'relay' | 'up';
}

/** For tests that do not wait for a lease to expire. On a busy machine a short lease can, which adds notices and failures. */
export const LONG_LEASE = { WILCO_LEASE: '15s' };

export type Workspace = Awaited<ReturnType<typeof startWorkspace>>;

/** Writes what `wilco up` would, which saves starting and ending a keeper. */
function makeHome({ home }: Machine) {
  const [relay, ada] = [Key.generate(), Key.generate()];
  home.saveKey('relay', relay);
  home.saveKey('identity', ada);
  home.saveWorkspace({
    pubkey: relay.pubkey,
    url: 'http://127.0.0.1',
    relay: { port: 0, listen: '127.0.0.1', url: null, owner: { pubkey: ada.pubkey, name: 'ada' } },
  });
}

/** A workspace that ends with the test. */
export async function startWorkspace(
  { engine = sqlite, env, run = 'parts' }: WorkspaceOptions = {},
  scope = testScope,
) {
  const ada = new Machine({ WILCO_DATABASE: await engine.database(scope), ...env }, scope);
  if (run === 'up') await ada.up('--name', 'ada');
  else {
    makeHome(ada);
    await ada.relay.start();
    if (run === 'parts') await ada.host.start();
  }
  const { url, pubkey } = ada.home.workspace();

  return {
    url,
    ada,
    relay: ada.relay,
    host: ada.host,

    /** Another person, on a machine of their own. `machine.host.start()` gives them a host. */
    async addPerson(name: string) {
      const { WILCO_HOME: _, ...shared } = env ?? {};
      const machine = new Machine(shared, scope);
      machine.home.saveKey('identity', Key.generate());
      machine.home.saveWorkspace({ pubkey, url });
      const invite = await ada.client.call('links.invite', {});
      await machine.client.call('links.claim', { code: parseLink(invite.url).code, name });
      return machine;
    },

    /** An outside agent. `env` makes a command act as it. */
    async addOutsideAgent(name: string, { owner = ada, respondTo = 'owner' as 'owner' | 'anyone' } = {}) {
      const key = Key.generate();
      const authTag = owner.client.attest(key.pubkey);
      await owner.client.call('agents.add', { profile: key.sign(profile(name, authTag), Date.now()), respondTo });
      return {
        key,
        authTag,
        client: connect({ url, key: key.exportNsec(), authTag }),
        env: { WILCO_RELAY_URL: url, WILCO_PRIVATE_KEY: key.exportNsec(), WILCO_AUTH_TAG: JSON.stringify(authTag) },
      };
    },
  };
}

/**
 * One workspace for all the tests of a `describe` block or file. Its fields are there once the tests run.
 * It uses the long lease, unless `env` sets another.
 */
export function sharedWorkspace({ env, ...rest }: WorkspaceOptions = {}) {
  const options = { ...rest, env: { ...LONG_LEASE, ...env } };
  const scope = suiteScope();
  const workspace = {} as Workspace;
  beforeAll(async () => void Object.assign(workspace, await startWorkspace(options, scope)));
  return workspace;
}

/** Waits until a delivery of the message `id` has the wanted fields, and returns it. */
export async function untilDelivery(client: Wilco, id: string, wanted: Partial<Delivery>) {
  const matches = (delivery: Delivery) =>
    Object.entries(wanted).every(([field, value]) => delivery[field as keyof Delivery] === value);
  const listDeliveries = async () => (await client.call('deliveries', { id })).deliveries;
  const deliveries = await until(`a delivery is ${JSON.stringify(wanted)}`, listDeliveries, (seen) =>
    seen.some(matches),
  );
  return deliveries.find(matches) as Delivery;
}

/** A thread's messages, oldest first, with its notices. */
export async function threadOf(client: Wilco, id: string) {
  const { channel, thread } = await client.call('messages.get', { id });
  return (await client.call('messages.list', { channel, thread, limit: 1000 })).messages;
}
