// The registry of HTTP routes.
import { Hono } from 'hono';
import { cors } from 'hono/cors';
import { TIME_HEADER } from '../protocol/http.ts';
import type { RelayNode } from './core/node.ts';
import { buzzRoutes } from './features/buzz/routes.ts';
import { fileRoutes } from './features/files/routes.ts';
import { hostRoutes } from './features/hosts/routes.ts';
import { localResetRoutes } from './features/keys/local-routes.ts';
import { webhookRoutes } from './features/workflows/routes.ts';
import { healthRoutes, type MetricsEndpoint } from './health/routes.ts';
import { apiRoutes } from './http/api.ts';
import { relayInfo } from './http/relay-info.ts';
import type { Env } from './http/request.ts';
import { webRoutes } from './http/web.ts';
import { operationHandlers, tokenCallHandlers } from './operations.ts';

export function httpApp(node: RelayNode, metrics?: MetricsEndpoint): Hono<Env> {
  const app = new Hono<Env>();
  app.use(async ({ env }, next) => {
    await next();
    // Read last, so that a request which the clock has jumped under tells its client the time to sign with.
    env.outgoing.setHeader(TIME_HEADER, node.store.now());
  });
  app.route('/', healthRoutes(node, metrics));
  app.use(async ({ req, json }, next) => {
    const problem = node.addresses.refuseHostOrOrigin(req.header('host'), req.header('origin'));
    return problem ? json({ error: 'auth_error', message: problem, retryable: false }, 403) : next();
  });
  // Only origins that passed the check above get this far.
  const allowOrigin = cors({ origin: (origin) => origin, exposeHeaders: [TIME_HEADER] });
  app.use((context, next) => (context.req.header('origin') ? allowOrigin(context, next) : next()));

  const nip11 = { 'content-type': 'application/nostr+json' };
  app.get('/info', ({ json }) => json(relayInfo(node), 200, nip11));
  app.get('/', ({ req, json }, next) =>
    req.header('accept')?.includes('nostr+json') ? json(relayInfo(node), 200, nip11) : next(),
  );
  app.route('/', apiRoutes(node, operationHandlers, tokenCallHandlers));
  app.route('/', hostRoutes(node));
  app.route('/', buzzRoutes(node));
  app.route('/', fileRoutes(node));
  app.route('/', webhookRoutes(node));
  app.route('/', localResetRoutes(node));
  // This comes last, because any other address that a browser opens belongs to the web app.
  app.route('/', webRoutes());
  app.notFound(({ req, json }) =>
    json({ error: 'not_found', message: `There is no route ${req.method} ${req.path}.`, retryable: false }, 404),
  );
  return app;
}
