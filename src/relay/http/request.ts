// Authenticates the sender of an HTTP request, and reads its body.
import { timingSafeEqual } from 'node:crypto';
import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { z } from 'zod';
import { notAdmitted } from '../../policy/not-admitted.ts';
import { firstIssue, Refusal, WilcoError } from '../../protocol/errors.ts';
import { digest, jsonOf, type NostrEvent, tagValue } from '../../protocol/event.ts';
import { limits } from '../../protocol/limits.ts';
import type { RelayNode } from '../core/node.ts';
import { type Signer, signerOf } from '../core/signer.ts';
import { checkJsonSize } from '../core/size-limits.ts';
import { admit } from '../features/members/admission.ts';
import { admitToken } from './admit-token.ts';

export type Env = { Bindings: HttpBindings };

/** Large enough for the longest content with every character escaped. */
export const MAX_BODY_BYTES = 4 * limits.frameBytes;
export const MAX_HOST_BODY_BYTES = 8 * limits.answerBytes;

export interface Sender {
  /** The key that signed the request, or got its token. */
  pubkey: string;
  /** Null for a bearer token. */
  signature: NostrEvent | null;
}

export const isSameSecret = (a: string, b: string): boolean =>
  timingSafeEqual(Buffer.from(digest(a)), Buffer.from(digest(b)));

export async function identifySender(node: RelayNode, { req, env }: Context<Env>): Promise<Sender> {
  const [scheme = '', credential = ''] = (req.header('authorization') ?? '').trim().split(/\s+/);
  if (scheme.toLowerCase() === 'bearer') return { pubkey: node.auth.verifyBearer(credential), signature: null };
  if (scheme.toLowerCase() !== 'nostr')
    throw new Refusal('auth-required', 'NIP-98: sign the request, in an Authorization: Nostr header');
  const signature = await node.auth.verifyHttp(credential, {
    host: req.header('host') ?? '',
    path: env.incoming.url ?? '',
    method: req.method,
  });
  return { pubkey: signature.pubkey, signature };
}

const anyJson = jsonOf(z.unknown());
const tagSchema = jsonOf(z.array(z.string()));

/**
 * Throws unless the sender is let in, which a script's token is only `withTokens`. An attestation comes in `x-auth-tag`,
 * or in the signed event.
 */
export async function admitSender(
  node: RelayNode,
  { req }: Context<Env>,
  { pubkey, signature }: Sender,
  { withTokens = false } = {},
): Promise<Signer> {
  await node.cluster.catchUp();
  if (withTokens && node.store.directory.token(pubkey)) return admitToken(node, pubkey);
  const header = req.header('x-auth-tag');
  // A malformed header counts as an invalid attestation, not as a missing one.
  const tag = header === undefined ? undefined : tagSchema.safeParse(header).data;
  const tags = header === undefined ? signature?.tags : [tag?.[0] === 'auth' ? tag : ['auth']];
  if (signature) return admit(node, { ...signature, tags: tags ?? [] });
  const signer = signerOf(node, pubkey);
  if (!node.store.directory.admitted(signer.account)) throw notAdmitted(node.store.directory, signer.account);
  return signer;
}

/**
 * A sender that disconnects is not a relay error. Its request is dropped, as is one whose sender gave up while this
 * node was frozen.
 */
export async function* streamBody({ env: { incoming } }: Context<Env>): AsyncGenerator<Buffer> {
  try {
    yield* incoming.iterator({ destroyOnReturn: false });
  } catch (cause) {
    throw new WilcoError('user_error', 'The request was cut off. Send it again.', { cause });
  }
}

export async function readBytes(context: Context<Env>, maxBytes = MAX_BODY_BYTES): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of streamBody(context)) {
    size += chunk.length;
    if (size > maxBytes || Number(context.env.incoming.headers['content-length']) > maxBytes) {
      throw new Refusal(
        'invalid',
        `the request is over ${maxBytes} bytes`,
        `A message can have at most ${limits.contentBytes} bytes. Send it in parts.`,
      );
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function parseBody<Body>(text: string, schema: z.ZodType<Body>): Body {
  checkJsonSize(text);
  const json = anyJson.safeParse(text || '{}');
  const parsed = json.success ? schema.safeParse(json.data) : json;
  if (!parsed.success) throw new Refusal('invalid', firstIssue(parsed.error));
  return parsed.data;
}

/** Reads the body, up to a limit, and checks that it is the one that was signed. */
export async function readBody<Body>(
  context: Context<Env>,
  { signature }: Sender,
  schema: z.ZodType<Body>,
  maxBytes = MAX_BODY_BYTES,
): Promise<Body> {
  const text = (await readBytes(context, maxBytes)).toString();
  const payload = signature && tagValue(signature, 'payload');
  if (typeof payload === 'string' && payload !== digest(text))
    throw new Refusal('auth-required', "NIP-98: the payload tag is not the body's SHA-256");
  return parseBody(text, schema);
}
