// Agents that answer instantly on a real host. Their owner mentions them over a WebSocket, like any Nostr client.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import type { NostrEvent } from '../../src/protocol/event.ts';
import { Kind } from '../../src/protocol/kinds.ts';
import { MINUTE } from '../../src/protocol/time.ts';
import type { Machine } from '../../test/support/machine.ts';
import type { Scope } from '../../test/support/scope.ts';
import { say, signed, tagOf, Wire } from '../../test/support/wire.ts';

const AGENT_SCRIPT = fileURLToPath(new URL('instant-agent.js', import.meta.url));

export interface InstantAgents {
  agents: string[];
  /** Signs a mention in advance, so that signing is not timed. Each mention starts a thread, and so an ACP session. */
  mention(agent: string): NostrEvent;
  /** Resolves when the answer arrives, with the milliseconds from sending the mention to the agent's prompt. */
  ask(mention: NostrEvent): Promise<number>;
}

/** `machine` is the owner's machine, and its host must be running. */
export async function startInstantAgents(
  machine: Machine,
  { size, url }: { size: number; url: string },
  scope: Scope,
): Promise<InstantAgents> {
  const agents = Array.from({ length: size }, (_, index) => `agent${index + 1}`);
  for (const name of agents) await machine.wilco('agents', 'add', name, '--acp', `node '${AGENT_SCRIPT}'`);
  const { id: channel } = await machine.client.channel('general');
  const owner = { key: machine.home.key('identity') };
  const wire = await Wire.as(url, owner, scope);
  await wire.subscribe({ kinds: [Kind.message], '#p': [owner.key.pubkey], limit: 0 });

  /** Callbacks by mention id. Each gets the answer, or the refusal or notice that came instead. */
  const waiting = new Map<string | undefined, (reply: string) => void>();
  wire.socket.on('message', () => {
    for (const [type, id, body, refusal] of wire.frames.splice(0)) {
      if (type === 'EVENT') waiting.get(tagOf(body, 'e'))?.(body.content);
      else if (type === 'OK' && !body) waiting.get(id)?.(refusal);
    }
  });

  return {
    agents,
    mention: (agent) => signed(owner, say(channel, `@${agent} how is the build?`)),
    async ask(mention) {
      const answered = new Promise<string>((resolve) => waiting.set(mention.id, resolve));
      const limit = setTimeout(() => waiting.get(mention.id)?.('No answer came in a minute.'), MINUTE);
      const sentAt = process.hrtime.bigint();
      wire.socket.send(JSON.stringify(['EVENT', mention]));
      const reply = await answered;
      clearTimeout(limit);
      waiting.delete(mention.id);
      assert.match(reply, /^\d+$/);
      return Number(BigInt(reply) - sentAt) / 1e6;
    },
  };
}
