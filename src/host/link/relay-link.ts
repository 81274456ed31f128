import { DEFAULT_REPEAT, type RepeatPolicy } from '../../client/failover.ts';
import { Subscription } from '../../client/subscription.ts';
import type { RequestOptions } from '../../client/transport.ts';
import { Wilco } from '../../client/wilco.ts';
import type { Home } from '../../home/home.ts';
import type { WilcoError } from '../../protocol/errors.ts';
import {
  AGENT_HEADER,
  type HostInput,
  type HostOperationName,
  type HostOutput,
  INTERNAL_PATH,
  INTERNAL_VERSION,
  TURN_HEADER,
  VERSION_HEADER,
} from '../../protocol/host-operations.ts';
import type { Key } from '../../protocol/keys.ts';
import { Kind } from '../../protocol/kinds.ts';
import { MINUTE } from '../../protocol/time.ts';
import { HostTransport } from './host-transport.ts';

/** These are safe to repeat, and a turn or a landing waits for them. */
const REPEATED: readonly HostOperationName[] = ['finish', 'unread', 'tasks', 'revision', 'check', 'landed'];

function repeatPolicyFor(name: HostOperationName, timeoutMs = MINUTE): RepeatPolicy | undefined {
  if (REPEATED.includes(name)) return DEFAULT_REPEAT;
  if (name !== 'heartbeat') return undefined;
  // The relay handles the first copy to arrive, and refuses the others because they have the same number.
  return { afterMs: timeoutMs / 6, growth: 1, isDuplicateError: ({ code }) => code === 'conflict' };
}

/** The host's only connection to the relay. Every request is signed with the host's key. */
export class RelayLink {
  readonly #transport: HostTransport;

  constructor(home: Home) {
    this.#transport = new HostTransport(home);
  }

  /** The relay's time. */
  now(): number {
    return this.#transport.now();
  }

  /**
   * Calls a host operation. Sign events inside `input`: it is called again if the local clock turns out to be wrong.
   */
  call<Name extends HostOperationName>(
    name: Name,
    input: () => HostInput<Name>,
    { agent, timeoutMs }: { agent?: string } & Pick<RequestOptions, 'timeoutMs'> = {},
  ): Promise<HostOutput<Name>> {
    const headers = { [VERSION_HEADER]: String(INTERNAL_VERSION), ...(agent && { [AGENT_HEADER]: agent }) };
    return this.#transport.post(`${INTERNAL_PATH}/${name}`, input, {
      headers,
      timeoutMs,
      repeat: repeatPolicyFor(name, timeoutMs),
    });
  }

  /** A client that acts as an agent on this host. With `turns`, it reads only what their origins may also read. */
  as(agent: Key, turns: Array<{ delivery: string }> = []): Wilco {
    const deliveries = turns.map(({ delivery }) => delivery).join();
    return new Wilco(this.#transport, agent, {
      [AGENT_HEADER]: agent.pubkey,
      ...(deliveries && { [TURN_HEADER]: deliveries }),
    });
  }

  /** Calls `onHint` whenever the relay may have something new for this host. */
  followHints(onHint: () => void, onError: (error: WilcoError) => void): Subscription {
    const { current } = this.#transport;
    const filters = [{ kinds: [Kind.workHint], '#p': [current.credentials.key.pubkey] }];
    return new Subscription(current, { filters, onEvent: onHint, onLive: onHint, onError });
  }
}
