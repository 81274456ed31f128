// A generic webhook, signed according to the Standard Webhooks spec, so that a receiver can verify it with a library.
import { createHmac, randomBytes } from 'node:crypto';
import type { NotifierTarget, Push } from '../protocol/notifiers.ts';
import { toSeconds } from '../protocol/time.ts';
import { jsonRequest } from './format.ts';
import type { PushRequest } from './post.ts';

const SECRET_PREFIX = 'whsec_';

export const newSigningSecret = (): string => SECRET_PREFIX + randomBytes(24).toString('base64');

export function webhook(push: Push, { secret }: NotifierTarget): PushRequest {
  const key = Buffer.from(secret?.slice(SECRET_PREFIX.length) ?? '', 'base64');
  const timestamp = String(toSeconds(Date.now()));
  const signature = createHmac('sha256', key).update(`${push.id}.${timestamp}.${JSON.stringify(push)}`);
  return jsonRequest(push, {
    'webhook-id': push.id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature.digest('base64')}`,
  });
}
