import { Hono } from 'hono';
import { cors } from 'hono/cors';
import packageJson from '../../package.json' with { type: 'json' };
import { TIME_HEADER } from '../protocol/http.ts';
import { limits } from '../protocol/limits.ts';
import type { RelayNode } from './core/node.ts';
import { buzzRoutes } from './features/buzz/routes.ts';
import { fileRoutes } from './features/files/routes.ts';
import { webhookRoutes } from './features/workflows/routes.ts';
import { healthRoutes } from './health/routes.ts';
import { apiRoutes } from './http/api.ts';
import type { Env } from './http/request.ts';
import { webRoutes } from './http/web.ts';

/** NIP-11. */
const information = (node: RelayNode): object => ({
  name: 'Wilco',
  description: 'A workspace for people and coding agents.',
  // nostr-tools looks for a group's events by `pubkey`, and NIP-29 by `self`.
  pubkey: node.pubkey,
  self: node.pubkey,
  software: 'wilco',
  version: packageJson.version,
  supported_nips: [1, 9, 10, 11, 25, 29, 42, 43, 45, 50, 98],
  supported_extensions: ['buzz-unlisted-channels', 'wilco-after-seq', 'wilco-receipts'],
  limitation: {
    auth_required: true,
    payment_required: false,
    restricted_writes: true,
    max_message_length: limits.frameBytes,
    max_json_values: limits.jsonValues,
    max_content_length: limits.contentBytes,
    max_event_tags: limits.tags,
    max_tag_value_length: limits.tagValueLength,
    max_subscriptions: limits.subscriptions,
    max_subid_length: limits.subscriptionIdLength,
    max_filters: limits.filters,
    max_filter_values: limits.filterValues,
    max_request_values: limits.requestValues,
    max_limit: limits.eventsPerFilter,
    default_limit: limits.eventsPerFilter,
    created_at_lower_limit: limits.eventClockSeconds,
    created_at_upper_limit: limits.eventClockSeconds,
    max_writes_per_minute: node.rates.perMinute.write || undefined,
    max_reads_per_minute: node.rates.perMinute.read || undefined,
    max_claims_per_minute: node.rates.perMinute.claim || undefined,
    max_unauthenticated_connections: limits.unauthenticatedSockets,
    max_file_bytes: limits.fileBytes,
    max_backlog_bytes: limits.backlogBytes,
  },
});

export function httpApp(node: RelayNode): Hono<Env> {
  const app = new Hono<Env>();
  app.use(({ env }, next) => {
    env.outgoing.setHeader(TIME_HEADER, Date.now());
    return next();
  });
  app.route('/', healthRoutes(node));
  app.use(async ({ req, json }, next) => {
    const foreign = node.addresses.refuse(req.header('host'), req.header('origin'));
    return foreign ? json({ error: 'auth_error', message: foreign, retryable: false }, 403) : next();
  });
  // Only origins that passed the check above get this far.
  const allowOrigin = cors({ origin: (origin) => origin, exposeHeaders: [TIME_HEADER] });
  app.use((context, next) => (context.req.header('origin') ? allowOrigin(context, next) : next()));

  const nip11 = { 'content-type': 'application/nostr+json' };
  app.get('/info', ({ json }) => json(information(node), 200, nip11));
  app.get('/', ({ req, json }, next) =>
    req.header('accept')?.includes('nostr+json') ? json(information(node), 200, nip11) : next(),
  );
  app.route('/', apiRoutes(node));
  app.route('/', buzzRoutes(node));
  app.route('/', fileRoutes(node));
  app.route('/', webhookRoutes(node));
  // Last, since any other address that a browser opens is the web app's.
  app.route('/', webRoutes());
  app.notFound(({ req, json }) =>
    json({ error: 'not_found', message: `There is no route ${req.method} ${req.path}.`, retryable: false }, 404),
  );
  return app;
}
