// How one identity's calls and writes reach the relay.

import { type AuthTag, attest } from '../protocol/attestation.ts';
import type { NostrEvent, Template } from '../protocol/event.ts';
import { API_PATH } from '../protocol/http.ts';
import type { Key } from '../protocol/keys.ts';
import { writeKeyTag } from '../protocol/message-tags.ts';
import type { Input, OperationName, Output } from '../protocol/operations/index.ts';
import { DEFAULT_REPEAT, repeatPolicyFor } from './failover.ts';
import { type FileRoute, fileRoute } from './files.ts';
import { keysOfAttester, type MemoryRoute, memoryRoute } from './memory.ts';
import { type SubscribeOptions, Subscription } from './subscription.ts';
import type { Transport } from './transport.ts';
import { type WatchOptions, watch } from './watch.ts';

export interface Route extends FileRoute, MemoryRoute {
  readonly pubkey: string;
  now(): number;
  call<Name extends OperationName>(name: Name, input: Input<Name>): Promise<Output<Name>>;
  publish(template: Template, key: string): Promise<Output<'publish'>>;
  sign(template: Template, key: string): NostrEvent;
  attest(agent: string): AuthTag;
  watch(options: WatchOptions): Promise<void>;
  subscribe(options: SubscribeOptions): Subscription;
}

/** The route for a caller that has its own key. */
export function signedRoute(transport: Transport, key: Key, headers: Record<string, string> = {}): Route {
  const sign: Route['sign'] = (template, writeKey) =>
    key.sign({ ...template, tags: [...template.tags, writeKeyTag(writeKey)] }, transport.now());
  const caller: Pick<Route, 'now' | 'call'> = {
    now: () => transport.now(),
    call: (name, input) =>
      transport.post(`${API_PATH}/${name}`, () => input, { headers, repeat: repeatPolicyFor(name) }),
  };
  const attester = transport.credentials.authTag?.[1];
  return {
    pubkey: key.pubkey,
    ...caller,
    ...fileRoute(transport, headers),
    ...memoryRoute({
      ...caller,
      key,
      ownerKeys: attester === undefined ? undefined : () => keysOfAttester(caller.call, attester),
    }),
    publish: (template, writeKey) =>
      transport.post(`${API_PATH}/publish`, () => ({ event: sign(template, writeKey) }), {
        headers,
        repeat: DEFAULT_REPEAT,
      }),
    sign,
    attest: (agent) => attest(key, agent),
    watch: (options) => watch(transport, options),
    subscribe: (options) => new Subscription(transport, options),
  };
}
