// Buzz's HTTP routes, in its formats.

import { type Context, Hono } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { z } from 'zod';
import { messageForBuzz } from '../../../policy/not-admitted.ts';
import { Refusal, type RefusalPrefix } from '../../../protocol/errors.ts';
import { eventSchema, tagValue } from '../../../protocol/event.ts';
import type { Filter } from '../../../protocol/filter.ts';
import { DAY, SECOND, toSeconds } from '../../../protocol/time.ts';
import { asRefusal } from '../../core/errors.ts';
import { checkAuthor, ingest, okText } from '../../core/ingest.ts';
import type { RelayNode } from '../../core/node.ts';
import { checkFilters, countEvents, eventsAfter, newestEvents, type Route } from '../../core/read-events.ts';
import { type Signer, signerOf } from '../../core/signer.ts';
import { admitSender, type Env, identifySender, readBody, type Sender } from '../../http/request.ts';
import { UnsentReplies } from '../../http/unsent-replies.ts';
import { reportRefusedAnswer } from '../deliveries/refused-answers.ts';
import { claimLink, createLink, invalidLink, invalidLinkReasons } from '../members/links.ts';
import { presenceEvents } from '../presence/events.ts';

const STATUS_BY_PREFIX: Record<RefusalPrefix, ContentfulStatusCode> = {
  invalid: 400,
  duplicate: 400,
  'auth-required': 401,
  restricted: 403,
  blocked: 403,
  'rate-limited': 429,
  error: 500,
};

const inviteSchema = z.object({
  ttl_secs: z
    .int()
    .min(60)
    .max(toSeconds(30 * DAY))
    .nullish(),
  max_uses: z.int().positive().nullish(),
});

function refusalResponse(context: Context, refusal: Refusal, status = STATUS_BY_PREFIX[refusal.prefix]): Response {
  const [{ reason }, message] = [refusal, messageForBuzz(refusal)];
  if (invalidLinkReasons.some((known) => known === reason)) return context.json({ error: reason, message }, 403);
  if (reason === 'not_a_member' || reason === 'removed' || reason === 'unpaired' || reason === 'replaced')
    return context.json({ error: 'relay_membership_required', message }, 403);
  return context.json({ error: refusal.wire.replace(/^auth-required: /, '') }, status);
}

export function buzzRoutes(node: RelayNode): Hono<Env> {
  const app = new Hono<Env>();
  app.onError((error, context) => refusalResponse(context, asRefusal(node, error)));

  async function authenticateMember(context: Context<Env>): Promise<[Sender, Signer]> {
    const sender = await identifySender(node, context);
    return [sender, await admitSender(node, context, sender)];
  }

  app.post('/events', async (context) => {
    const sender = await identifySender(node, context);
    const signer = await admitSender(node, context, sender).catch(async (error: unknown) => {
      // A known agent that has lost its attestation may be trying to answer, and someone is waiting for that answer.
      if (error instanceof Refusal && node.store.directory.agent(sender.pubkey)) {
        node.rates.take('write', sender.pubkey);
        const event = await readBody(context, sender, eventSchema);
        await checkAuthor(node, sender.pubkey, event);
        await reportRefusedAnswer(node, event, error);
      }
      throw error;
    });
    const event = await readBody(context, sender, eventSchema);
    try {
      return context.json({
        event_id: event.id,
        accepted: true,
        message: await ingest(signer.node, signer.account, event, okText),
      });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.prefix === 'duplicate')
        return context.json({ event_id: event.id, accepted: false, message: error.wire });
      // Buzz's CLI takes a 403 to mean that the key is bad, so a channel's refusal is a 400.
      const isForged = event.pubkey !== sender.pubkey;
      return refusalResponse(context, error, isForged ? 403 : error.prefix === 'restricted' ? 400 : undefined);
    }
  });

  async function readFilters(context: Context<Env>, route: Route): Promise<[RelayNode, string, Filter[]]> {
    const [sender, { node, account }] = await authenticateMember(context);
    return [node, account, checkFilters(node, account, await readBody(context, sender, z.unknown()), route)];
  }

  const replies = new UnsentReplies();
  app.post('/query', async (context) => {
    const [node, reader, filters] = await readFilters(context, '/query');
    const read = filters.some(({ afterSeq }) => afterSeq !== undefined) ? eventsAfter : newestEvents;
    const found = await read(node, reader, filters, node.store.head.seq);
    return replies.json(
      context,
      reader,
      [...found, ...(await presenceEvents(node, reader, filters))].map(({ event }) => event),
    );
  });

  app.post('/count', async (context) =>
    context.json({ count: await countEvents(...(await readFilters(context, '/count'))) }),
  );

  app.post('/api/invites', async (context) => {
    const [sender, signer] = await authenticateMember(context);
    if (sender.signature && tagValue(sender.signature, 'payload') === undefined) {
      throw new Refusal('auth-required', 'NIP-98: this request needs a payload tag');
    }
    const { ttl_secs, max_uses = null } = await readBody(context, sender, inviteSchema);
    const ttlMs = ttl_secs ? ttl_secs * SECOND : 3 * DAY;
    const { code, url, expiresAt } = await createLink(signer.node, signer.account, {
      type: 'invite',
      ttlMs,
      usesLeft: max_uses,
      sealed: null,
    });
    return context.json({ code, expires_at: toSeconds(expiresAt), max_uses, uses_remaining: max_uses, url });
  });

  app.post('/api/invites/claim', async (context) => {
    const sender = await identifySender(node, context);
    const { code } = await readBody(context, sender, z.object({ code: z.string().max(200) }));
    node.rates.take('claim', sender.pubkey);
    const {
      node: { store },
      account,
    } = signerOf(node, sender.pubkey);
    const claimed = await store.write(account, { type: 'claimLink' }, (tx) => {
      const before = tx.directory.member(account);
      if (claimLink(tx, account, code, undefined).type !== 'invite')
        throw invalidLink('invite_invalid', 'is not an invite');
      return { status: before ? 'already_member' : 'joined', role: before?.type === 'person' ? before.role : 'member' };
    });
    return context.json({ ...claimed, community_id: node.pubkey, host: new URL(node.addresses.url).host });
  });
  return app;
}
