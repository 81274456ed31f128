// Blossom's routes. They accept a Blossom signature (kind 24242), a NIP-98 signature or a bearer token.

import { type Context, Hono } from 'hono';
import { messageForBuzz } from '../../../policy/not-admitted.ts';
import { Refusal, WilcoError } from '../../../protocol/errors.ts';
import { hex64, tagValues } from '../../../protocol/event.ts';
import { ANY_TYPE, MEDIA_PATH, mediaType, UPLOAD_PATH } from '../../../protocol/files.ts';
import { TURN_HEADER } from '../../../protocol/host-operations.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { toSeconds } from '../../../protocol/time.ts';
import { chunkCount, type StoredFile } from '../../../store/file-records.ts';
import { parseAuthEvent } from '../../auth/authenticator.ts';
import type { Queries } from '../../core/gated-store.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Call } from '../../core/operation.ts';
import { createCall, errorResponse } from '../../http/api.ts';
import { admitSender, type Env, identifySender, type Sender, streamBody } from '../../http/request.ts';
import { applyTurnHeader } from '../../http/turn-scope.ts';
import { fileView } from './attachments.ts';
import { findFile } from './operations.ts';
import { uploadFile } from './upload.ts';

/** The web app stores a person's key on this origin, so a browser must never render a file as a page here. */
const DOWNLOAD_HEADERS = {
  'content-disposition': 'attachment',
  'content-security-policy': "default-src 'none'; sandbox",
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

async function authenticate(node: RelayNode, context: Context<Env>, verb: 'upload' | 'get'): Promise<[Call, Sender]> {
  const encoded = context.req.header('authorization')?.match(/^nostr\s+(\S+)/i)?.[1];
  const event = encoded === undefined ? undefined : parseAuthEvent(encoded).data;
  const isBlossom = event?.kind === Kind.fileAuth;
  if (isBlossom) await node.auth.verifyBlossom(event, { verb, host: context.req.header('host') ?? '' });
  const sender = isBlossom ? { pubkey: event.pubkey, signature: event } : await identifySender(node, context);
  await admitSender(node, context, sender, { withTokens: true });
  return [createCall(node, context, sender), sender];
}

/** A signature that names files is valid only for those files. A Blossom signature for an upload must name one. */
function checkSignedHash({ signature }: Sender, sha256: string, mustName: boolean): void {
  if (!signature) return;
  const isBlossom = signature.kind === Kind.fileAuth;
  const named = tagValues(signature, isBlossom ? 'x' : 'payload');
  if (named.includes(sha256) || (named.length === 0 && !(isBlossom && mustName))) return;
  throw new Refusal('auth-required', `the signed event does not name this file, whose SHA-256 is ${sha256}`);
}

/**
 * Reads each chunk only after the previous one is consumed. If the file is removed meanwhile, the stream ends early.
 */
function streamFile({ files }: Queries, file: StoredFile): ReadableStream<Uint8Array> {
  let index = 0;
  return new ReadableStream({
    async pull(stream): Promise<void> {
      if (index === chunkCount(file)) return stream.close();
      const bytes = await files.chunk(file.id, index++);
      if (bytes) stream.enqueue(bytes);
      else stream.error(new Error('the file was removed while it was being read'));
    },
  });
}

export function fileRoutes(node: RelayNode): Hono<Env> {
  const app = new Hono<Env>();
  app.onError((thrown, context) => {
    // Blossom clients read the error from this header, which can hold only ASCII.
    if (thrown instanceof WilcoError) context.header('x-reason', messageForBuzz(thrown).replace(/[^ -~]/g, '?'));
    return errorResponse(node, thrown, context);
  });

  app.on('PUT', [UPLOAD_PATH, MEDIA_PATH + UPLOAD_PATH], async (context) => {
    const [call, sender] = await authenticate(node, context, 'upload');
    const length = context.req.header('content-length');
    const { sha256, file } = await uploadFile(call.node, {
      by: call.caller,
      body: streamBody(context),
      size: length === undefined ? undefined : Number(length),
      checkHash: (hash) => checkSignedHash(sender, hash, true),
    });
    const view = fileView(node.addresses.url, sha256, file, mediaType(context.req.header('content-type')));
    return context.json({ ...view, uploaded: toSeconds(node.store.now()) });
  });

  app.get(`${MEDIA_PATH}/:file`, async (context) => {
    const [call, sender] = await authenticate(node, context, 'get');
    node.rates.take('read', call.caller);
    const sha256 = hex64.safeParse(context.req.param('file').split('.')[0]).data;
    if (!sha256) throw new WilcoError('not_found', 'A file is named by its SHA-256, in lowercase hex.');
    if (sender.signature?.kind === Kind.fileAuth) checkSignedHash(sender, sha256, false);
    const reader = await applyTurnHeader(call, context.req.header(TURN_HEADER));
    const { file, act } = await findFile(reader, sha256);
    const headers = {
      ...DOWNLOAD_HEADERS,
      'content-type': file.image?.type ?? ANY_TYPE,
      'content-length': `${file.size}`,
    };
    return new Response(
      context.env.incoming.method === 'HEAD' ? null : streamFile(call.node.store.query(call.caller, act), file),
      { headers },
    );
  });
  return app;
}
