// Routes for load balancers and Prometheus. They call a node by its bare address, so these routes accept any Host.
import { Hono } from 'hono';
import { Refusal, WilcoError } from '../../protocol/errors.ts';
import type { RelayNode } from '../core/node.ts';
import { errorResponse } from '../http/api.ts';
import { type Env, isSameSecret } from '../http/request.ts';
import type { Metrics } from './metrics.ts';
import { Readiness } from './readiness.ts';

export interface MetricsEndpoint {
  metrics: Metrics;
  /** The bearer token that a request for /metrics must send. */
  token: string;
  connections(): number;
}

export function healthRoutes(node: RelayNode, endpoint: MetricsEndpoint | undefined): Hono<Env> {
  const app = new Hono<Env>();
  const readiness = new Readiness(node);
  app.onError((thrown, context) => errorResponse(node, thrown, context));

  app.get('/health', ({ json }) => json({ ok: true }));
  app.get('/ready', async ({ json }) => {
    const reason = await readiness.findProblem();
    const [stalled, failing] = [node.loops.stalled(), node.items.failing().length];
    const warnings = { ...(stalled.length > 0 && { stalled }), ...(failing > 0 && { failing }) };
    return reason ? json({ ok: false, reason, ...warnings }, 503) : json({ ok: true, ...warnings });
  });
  // Behind a proxy every caller seems local, so the caller's address would prove nothing.
  app.get('/metrics', async ({ req, body }) => {
    if (!endpoint) throw new WilcoError('not_found', 'Metrics are off. Set `metrics_token` to turn them on.');
    const { metrics, token, connections } = endpoint;
    const [, given = ''] = /^bearer\s+(\S+)$/i.exec(req.header('authorization') ?? '') ?? [];
    if (!isSameSecret(given, token))
      throw new Refusal('auth-required', 'the Authorization header must hold Bearer and the `metrics_token`');
    return body(await metrics.render(node, connections()), 200, { 'content-type': metrics.contentType });
  });
  return app;
}
