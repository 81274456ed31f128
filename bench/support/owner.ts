// An owner who mentions agents over a WebSocket, like any Nostr client, and hears each answer as soon as it is posted.
import type { NostrEvent } from '../../src/protocol/event.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { MINUTE } from '../../src/protocol/time.ts';
import type { Machine } from '../../test/support/machine.ts';
import type { Scope } from '../../test/support/scope.ts';
import { replyTag, say, signed, Wire } from '../../test/support/wire.ts';

export interface Owner {
  /** Signs a mention in advance, so that signing is not timed. Without `thread` it starts one, and so an ACP session. */
  mention(agent: string, thread?: string, text?: string): NostrEvent;
  /** Resolves with the answer, or the refusal or notice that came instead. */
  send(mention: NostrEvent): Promise<string>;
}

export async function connectOwner(machine: Machine, url: string, scope: Scope): Promise<Owner> {
  const { id: channel } = await machine.client.channel('general');
  const owner = { key: machine.home.key('identity') };
  const wire = await Wire.as(url, owner, scope);
  await wire.subscribe({ kinds: [Kind.message], '#p': [owner.key.pubkey], limit: 0 });

  /** Callbacks by mention id. */
  const waiting = new Map<string | undefined, (reply: string) => void>();
  wire.socket.on('message', () => {
    for (const [type, id, body, refusal] of wire.frames.splice(0)) {
      if (type === 'EVENT') for (const [, parent] of body.tags) waiting.get(parent)?.(body.content);
      else if (type === 'OK' && !body) waiting.get(id)?.(refusal);
    }
  });

  return {
    mention: (agent, thread, text = 'how is the build?') =>
      signed(owner, say(channel, `@${agent} ${text}`, ...(thread ? [replyTag(thread)] : []))),
    async send(mention) {
      const answered = new Promise<string>((resolve) => waiting.set(mention.id, resolve));
      const limit = setTimeout(() => waiting.get(mention.id)?.('No answer came in a minute.'), MINUTE);
      wire.socket.send(JSON.stringify(['EVENT', mention]));
      const reply = await answered;
      clearTimeout(limit);
      waiting.delete(mention.id);
      return reply;
    },
  };
}
