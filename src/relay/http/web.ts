// Serves the web app's files, as Vite built them.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono, type MiddlewareHandler } from 'hono';
import { compress } from 'hono/compress';
import { secureHeaders } from 'hono/secure-headers';
import type { Env } from './request.ts';

const WELCOME =
  'This is a Wilco workspace. Open this address in a browser, or run `wilco login LINK` with the full link that you ' +
  'were given, in quotes.\n';
const NOT_BUILT = 'The web app is not built. Run `npm run build`, and start the relay again.\n';

const SELF = "'self'";
const NONE = "'none'";

/** The page stores a person's key, so it may run only its own files and connect only to this relay. */
const securityHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: [NONE],
    scriptSrc: [SELF],
    styleSrc: [SELF],
    fontSrc: [SELF],
    connectSrc: [SELF],
    imgSrc: [SELF, 'blob:'],
    mediaSrc: [SELF, 'blob:'],
    requireTrustedTypesFor: ["'script'"],
    baseUri: [NONE],
    formAction: [NONE],
    frameAncestors: [NONE],
  },
  permissionsPolicy: { microphone: ['self'], camera: [], geolocation: [] },
  xFrameOptions: 'DENY',
  // Whether a domain always uses HTTPS is up to the proxy in front of the relay.
  strictTransportSecurity: false,
  // On plain HTTP these two headers only fill the browser's console with warnings.
  crossOriginOpenerPolicy: false,
  originAgentCluster: false,
});

const cacheControl =
  (policy: string): MiddlewareHandler =>
  async (context, next) => {
    await next();
    if (context.res.ok) context.header('cache-control', policy);
  };

export function webRoutes(): Hono<Env> {
  const app = new Hono<Env>();
  const index = join(dirname(createRequire(import.meta.url).resolve('#manifest')), 'dist/web/index.html');
  const isBuilt = existsSync(index);
  const page: MiddlewareHandler = isBuilt ? serveStatic({ path: index }) : async ({ text }) => text(NOT_BUILT, 503);

  if (isBuilt) {
    const cacheForever = cacheControl('public, max-age=31536000, immutable');
    app.get('/assets/*', securityHeaders, cacheForever, compress(), serveStatic({ root: dirname(index) }));
  }
  app.get('*', securityHeaders, cacheControl('no-cache'), async (context, next) => {
    const isPage = context.req.header('accept')?.includes('text/html') && !/^\/(api|assets)\//.test(context.req.path);
    return isPage ? page(context, next) : next();
  });
  app.on('GET', ['/', '/:type{invite|sign-in|pair|reset}/:code'], ({ text }) => text(WELCOME));
  return app;
}
