// A host that the test drives by hand, so that it can be silent, lose a reply or come back late on cue.
import { Transport } from '../../src/client/transport.ts';
import { Wilco } from '../../src/client/wilco.ts';
import { attest } from '../../src/protocol/attestation.ts';
import {
  AGENT_HEADER,
  type HostInput,
  type HostOperationName,
  type HostOutput,
  INTERNAL_PATH,
  INTERNAL_VERSION,
  TURN_HEADER,
  type Turn,
  type TurnOutcome,
  VERSION_HEADER,
} from '../../src/protocol/host-operations.ts';
import { Key, randomHex } from '../../src/protocol/keys.ts';
import { parseLink } from '../../src/protocol/links.ts';
import { encodeMessageTags, threadTags } from '../../src/protocol/message-tags.ts';
import type { Confinement, RespondTo } from '../../src/protocol/shapes.ts';
import * as templates from '../../src/protocol/templates.ts';
import type { TurnUsage } from '../../src/protocol/usage.ts';
import type { Actor } from './relay.ts';

export type ManualHost = Awaited<ReturnType<typeof createManualHost>>;

export async function createManualHost(
  relay: { url: string; ada: Pick<Actor, 'key' | 'wilco'> },
  owner = relay.ada,
  name = 'laptop',
) {
  const transport = new Transport({ url: relay.url, key: Key.generate() });
  await new Wilco(transport).call('links.claim', {
    code: parseLink((await owner.wilco.call('links.pair', {})).url).code,
    name,
  });
  const agents = new Map<string, Wilco>();
  const keys = new Map<string, Key>();
  const instance = randomHex(16);
  let beats = 0;

  const call = <Name extends HostOperationName>(name: Name, input: HostInput<Name>, headers = {}) =>
    transport.post<HostOutput<Name>>(`${INTERNAL_PATH}/${name}`, () => input, {
      headers: { [VERSION_HEADER]: String(INTERNAL_VERSION), ...headers },
    });

  const host = {
    key: transport.credentials.key,
    call,
    keyOf: (agent: string) => keys.get(agent) as Key,

    /** A client that acts as an agent, and with `turn` reads only what that turn may. */
    clientOf: (agent: string, turn?: Turn) =>
      new Wilco(transport, keys.get(agent), { [AGENT_HEADER]: agent, ...(turn && { [TURN_HEADER]: turn.delivery }) }),

    async place(
      name: string,
      { respondTo = 'owner' as RespondTo, parallel = 1, confinement = undefined as Confinement | undefined } = {},
    ) {
      const key = Key.generate();
      const agent = new Wilco(transport, key, { [AGENT_HEADER]: key.pubkey });
      await call('place', {
        profile: agent.sign(templates.profile(name, attest(owner.key, key.pubkey))),
        respondTo,
        parallel,
        confinement,
      });
      agents.set(key.pubkey, agent);
      keys.set(key.pubkey, key);
      return agent;
    },

    /** Sends one heartbeat, which reports these turns as running. */
    beat(running: Turn[] = [], more: Partial<HostInput<'heartbeat'>> = {}) {
      const turns = running.map(({ delivery, attempt }) => ({
        delivery,
        attempt,
        quietMs: 0,
        tool: null,
        approvals: [],
      }));
      const defaults = {
        replaces: null,
        mode: 'working' as const,
        directoryVersion: null,
        runtimes: [],
        commandsDone: [],
      };
      return call('heartbeat', { instance, beat: ++beats, turns, ...defaults, ...more });
    },

    async take() {
      const [turn] = (await host.beat()).turns;
      if (!turn) throw new Error('there is nothing to take');
      return turn;
    },

    finish: ({ agent, delivery, attempt }: Turn, outcome: TurnOutcome, usage?: TurnUsage) =>
      call('finish', { delivery, attempt, outcome, usage }, { [AGENT_HEADER]: agent }),

    /** Ends a turn with this final message. */
    answer(turn: Turn, text: string, key?: string, usage?: TurnUsage) {
      const place = [
        ['h', turn.channel.id],
        ...threadTags({ root: turn.thread, parent: turn.request?.id ?? turn.thread }),
      ];
      const asker = turn.request ? [['p', turn.request.pubkey]] : [];
      const template = templates.message(text, [
        ...place,
        ...asker,
        ...encodeMessageTags({ turn, answers: turn.request?.delivery }),
      ]);
      return host.finish(
        turn,
        { type: 'final', events: [(agents.get(turn.agent) as Wilco).sign(template, key)] },
        usage,
      );
    },
  };
  return host;
}
