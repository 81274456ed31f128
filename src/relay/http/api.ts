// Serves the operations over HTTP.

import { type Context, Hono } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { z } from 'zod';
import { checkCaller, mayActAs } from '../../policy/callers.ts';
import { didYouMean } from '../../protocol/did-you-mean.ts';
import { type ErrorCode, Refusal, WilcoError } from '../../protocol/errors.ts';
import { AGENT_HEADER, TURN_HEADER } from '../../protocol/host-operations.ts';
import { API_PATH } from '../../protocol/http.ts';
import type { Operation } from '../../protocol/operations/definition.ts';
import { type OperationName, operations } from '../../protocol/operations/index.ts';
import { asWilcoError } from '../core/errors.ts';
import type { RelayNode } from '../core/node.ts';
import type { Call, OperationHandlers, TokenCall, TokenCallHandlers, TokenOperationName } from '../core/operation.ts';
import { signerOf } from '../core/signer.ts';
import { openApi } from './openapi.ts';
import {
  admitSender,
  type Env,
  identifySender,
  MAX_BODY_BYTES,
  MAX_HOST_BODY_BYTES,
  readBody,
  type Sender,
} from './request.ts';
import { applyTurnScope } from './turn-scope.ts';
import { UnsentReplies } from './unsent-replies.ts';

const STATUS_BY_CODE: Partial<Record<ErrorCode, ContentfulStatusCode>> = {
  user_error: 400,
  auth_error: 403,
  not_found: 404,
  conflict: 409,
  rate_limited: 429,
};

/** Builds the call. The caller is the sender or, if a host names one of its agents, that agent. */
export function createCall(relay: RelayNode, context: Context<Env>, sender: Sender): Call {
  const { node, key, account } = signerOf(relay, sender.pubkey);
  const { directory } = node.store;
  const agent = context.req.header(AGENT_HEADER);
  if (agent !== undefined && !mayActAs(directory, sender.pubkey, agent)) {
    throw new Refusal(
      'restricted',
      'that agent is not placed on this host',
      'Its owner can add it again: `wilco agents add`.',
    );
  }
  const isHost = directory.admitted(sender.pubkey)?.type === 'host';
  return {
    node,
    caller: agent ?? account,
    key,
    host: isHost ? sender.pubkey : null,
    isSigned: sender.signature !== null,
  };
}

/** Authenticates and admits the caller, and only then reads the body. */
export async function readCall<Input>(
  node: RelayNode,
  context: Context<Env>,
  input: z.ZodType<Input>,
  { anyone = false, withTokens = false } = {},
): Promise<[Call, Input]> {
  const sender = await identifySender(node, context);
  if (anyone) await node.cluster.catchUp();
  // What is open to any key is still closed to a token.
  if (!anyone || node.store.directory.token(sender.pubkey)) await admitSender(node, context, sender, { withTokens });
  const call = createCall(node, context, sender);
  return [call, await readBody(context, sender, input, call.host ? MAX_HOST_BODY_BYTES : MAX_BODY_BYTES)];
}

type Handler<Caller = Call> = (call: Caller, input: unknown) => unknown;

async function callOperation(
  node: RelayNode,
  context: Context<Env>,
  operation: Operation,
  handle: Handler,
  handleForToken: Handler<TokenCall>,
): Promise<[caller: string, output: unknown]> {
  const [call, input] = await readCall(node, context, operation.input, {
    anyone: operation.callers === 'anyone',
    withTokens: operation.openToTokens,
  });
  const refusal = checkCaller(node.store.directory, call.caller, operation);
  if (refusal) throw refusal;
  node.rates.take('read', call.caller);
  const token = node.store.directory.token(call.caller);
  if (token) return [call.caller, await handleForToken({ ...call, token }, input)];
  const turns = context.req.header(TURN_HEADER)?.split(',');
  const output = turns
    ? handle(...(await applyTurnScope(call, operation.turnScope, input, turns)))
    : handle(call, input);
  return [call.caller, await output];
}

export function errorResponse(node: RelayNode, thrown: unknown, context: Context<Env>): Response {
  const error = asWilcoError(node, thrown);
  const isUnauthenticated = error instanceof Refusal && error.prefix === 'auth-required';
  return context.json(error.toJSON(), isUnauthenticated ? 401 : (STATUS_BY_CODE[error.code] ?? 500));
}

export function apiRoutes(node: RelayNode, handlers: OperationHandlers, forTokens: TokenCallHandlers): Hono<Env> {
  const app = new Hono<Env>();
  const replies = new UnsentReplies();
  app.onError((thrown, context) => errorResponse(node, thrown, context));

  app.get(`${API_PATH}/openapi.json`, (context) => context.json(openApi(node.addresses.url)));
  app.post(`${API_PATH}/:name`, async (context) => {
    const name = context.req.param('name');
    if (!Object.hasOwn(operations, name)) {
      throw new WilcoError('not_found', `There is no operation "${name}".${didYouMean(name, Object.keys(operations))}`);
    }
    const [operation, handle] = [operations[name as OperationName], handlers[name as OperationName]];
    const handleForToken = forTokens[name as TokenOperationName] as Handler<TokenCall>;
    return replies.json(context, ...(await callOperation(node, context, operation, handle as Handler, handleForToken)));
  });

  return app;
}
