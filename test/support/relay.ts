// A real relay inside the test's process, with real sockets and a real database. It starts faster than `wilco up`.
import { pino } from 'pino';
import { expect } from 'vitest';
import { Transport } from '../../src/client/transport.ts';
import { Wilco } from '../../src/client/wilco.ts';
import { type AuthTag, attest } from '../../src/protocol/attestation.ts';
import { Key } from '../../src/protocol/keys.ts';
import { parseLink } from '../../src/protocol/links.ts';
import type { RespondTo } from '../../src/protocol/shapes.ts';
import * as templates from '../../src/protocol/templates.ts';
import { defaultTimers, type Timers } from '../../src/protocol/time.ts';
import { type RelayOptions, startRelay } from '../../src/relay/relay.ts';
import type { Engine } from './engines.ts';
import { type Scope, testScope } from './scope.ts';

export interface Actor {
  name: string;
  key: Key;
  pubkey: string;
  authTag?: AuthTag;
  wilco: Wilco;
}

type Options = Partial<Omit<RelayOptions, 'timers'>> & { timers?: Partial<Timers>; scope?: Scope; ownerKey?: Key };

export type TestRelay = Awaited<ReturnType<typeof relayOn>>;

/** Its owner is ada. The test fails if the relay logs an error that the test has not taken out of `errors`. */
export async function relayOn(
  engine: Engine,
  { scope = testScope, timers, key = Key.generate(), ownerKey = Key.generate(), ...overrides }: Options = {},
) {
  const errors: string[] = [];
  const options: RelayOptions = {
    key,
    owner: { pubkey: ownerKey.pubkey, name: 'ada' },
    database: overrides.database ?? (await engine.database(scope)),
    port: 0,
    listen: '127.0.0.1',
    url: null,
    rate: 0,
    timers: { ...defaultTimers, ...timers },
    log: pino({ level: 'error' }, { write: (line) => errors.push(line) }),
    ...overrides,
  };
  let running = await startRelay(options);
  const { localUrl: url, port } = running;
  scope.atEnd(async () => {
    await running.close();
    expect(errors).toEqual([]);
  });

  function actor(name: string, key = Key.generate(), authTag?: AuthTag): Actor {
    return { name, key, pubkey: key.pubkey, authTag, wilco: new Wilco(new Transport({ url, key, authTag })) };
  }
  const ada = actor('ada', ownerKey);

  return {
    url,
    pubkey: key.pubkey,
    database: options.database,
    options,
    errors,
    ada,
    localSecret: running.localSecret,
    general: (await ada.wilco.channel('general')).id,
    /** Creates a client with a key that the relay does not know. */
    actor,

    async person(name: string) {
      const person = actor(name);
      await person.wilco.call('links.claim', {
        code: parseLink((await ada.wilco.call('links.invite', {})).url).code,
        name,
      });
      return person;
    },

    async outsideAgent(name: string, owner = ada, respondTo: RespondTo = 'anyone') {
      const key = Key.generate();
      const agent = actor(name, key, attest(owner.key, key.pubkey));
      await owner.wilco.call('agents.add', {
        profile: agent.wilco.sign(templates.profile(name, agent.authTag)),
        respondTo,
      });
      return agent;
    },

    /** Closes the relay, runs `whileStopped`, and starts it again on the same port and database. */
    async restart(whileStopped?: () => Promise<unknown>) {
      await running.close();
      await whileStopped?.();
      running = await startRelay({ ...options, port });
    },
  };
}
