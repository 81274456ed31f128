// Sends one HTTP request to an allowed address. Uses Node's own client, which follows no redirects and lets us check
// each DNS lookup.
import { lookup } from 'node:dns';
import { request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { LookupFunction } from 'node:net';
import { messageOf, WilcoError } from '../protocol/errors.ts';
import type { NotifierTarget } from '../protocol/notifiers.ts';
import { formatSpan, SECOND } from '../protocol/time.ts';
import { findAddressError, findUrlError } from './addresses.ts';

export interface PushRequest {
  headers: Record<string, string>;
  body: string;
}

export const SEND_TIMEOUT_MS = 10 * SECOND;

/** The socket connects to exactly the addresses that were checked, so DNS rebinding cannot bypass the check. */
const guardedLookup =
  (url: URL, allowPrivate: boolean): LookupFunction =>
  (name, options, done) =>
    lookup(name, options, (error, found, family) => {
      if (error) return done(error, []);
      const addresses = typeof found === 'string' ? [found] : found.map(({ address }) => address);
      done(
        addresses.map((address) => findAddressError(url, address, allowPrivate)).find(Boolean) ?? null,
        found,
        family,
      );
    });

function httpStatusError({ origin }: URL, status: number, retryAfter: string | undefined): WilcoError {
  const redirect = status >= 300 && status < 400 ? ', a redirect, which is not followed. Add the final address' : '';
  return new WilcoError('network_error', `The receiver at ${origin} answered with HTTP ${status}${redirect}.`, {
    retryInMs: Number(retryAfter) * SECOND || undefined,
  });
}

/** Errors name only the origin, because the path may be a secret. They never quote the response. */
export function post(
  { url: address, allowPrivate }: NotifierTarget,
  message: PushRequest,
  signal?: AbortSignal,
): Promise<void> {
  const url = new URL(address);
  const refusal = findUrlError(url, allowPrivate);
  if (refusal) return Promise.reject(refusal);
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, {
      method: 'POST',
      headers: { 'user-agent': 'wilco', ...message.headers },
      // No pooling: a pooled connection may have been opened for a notifier that may reach private addresses.
      agent: false,
      lookup: guardedLookup(url, allowPrivate),
      signal: signal,
    });
    const timer = setTimeout(
      () => request.destroy(new Error(`no reply in ${formatSpan(SEND_TIMEOUT_MS)}`)),
      SEND_TIMEOUT_MS,
    );
    request.on('close', () => {
      clearTimeout(timer);
      // A switch of protocols ends the request with neither a response nor an error.
      reject(new WilcoError('network_error', `The receiver at ${url.origin} gave no HTTP reply.`));
    });
    request.on('error', (error) => {
      const reason = messageOf(error);
      reject(
        error instanceof WilcoError ? error : new WilcoError('network_error', `Cannot reach ${url.origin}: ${reason}.`),
      );
    });
    request.on('response', ({ statusCode = 0, headers }) => {
      if (statusCode >= 200 && statusCode < 300) resolve();
      else reject(httpStatusError(url, statusCode, headers['retry-after']));
      request.destroy();
    });
    request.end(message.body);
  });
}
