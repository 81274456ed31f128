// The routes of the two tables of operations.

import { type Context, Hono } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { z } from 'zod';
import { mayActAs } from '../../policy/gate.ts';
import { type ErrorCode, Refusal, WilcoError } from '../../protocol/errors.ts';
import {
  AGENT_HEADER,
  hostOperations,
  INTERNAL_PATH,
  INTERNAL_VERSION,
  TURN_HEADER,
  VERSION_HEADER,
} from '../../protocol/host-operations.ts';
import { API_PATH } from '../../protocol/http.ts';
import { didYouMean } from '../../protocol/nearest.ts';
import { type OperationName, operations } from '../../protocol/operations/index.ts';
import { asWilcoError } from '../core/errors.ts';
import type { RelayNode } from '../core/node.ts';
import type { Call } from '../core/operation.ts';
import { heartbeat } from '../features/hosts/heartbeat.ts';
import { registerAgent } from '../features/members/operations.ts';
import { unread } from '../features/terminal-chats/unread.ts';
import { passActivity } from '../features/turns/activity.ts';
import { finishTurn } from '../features/turns/finish.ts';
import { operationHandlers } from '../operations.ts';
import { openApi } from './openapi.ts';
import { admitSender, BODY_BYTES, type Env, HOST_BODY_BYTES, identify, readBody, type Sender } from './request.ts';
import { withinTurns } from './turn-scope.ts';

const statuses: Partial<Record<ErrorCode, ContentfulStatusCode>> = {
  user_error: 400,
  auth_error: 403,
  not_found: 404,
  conflict: 409,
  rate_limited: 429,
};

/** Whom the gate is to judge: the sender, or the agent that a host names. */
export function callOf(node: RelayNode, context: Context<Env>, sender: Sender): Call {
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
  return { node, caller: agent ?? sender.pubkey, host: isHost ? sender.pubkey : null };
}

/** Authenticates and admits the caller, and only then reads what it sends. */
async function open<Input>(
  node: RelayNode,
  context: Context<Env>,
  input: z.ZodType<Input>,
  { anyone = false } = {},
): Promise<[Call, Input]> {
  const sender = await identify(node, context);
  await (anyone ? node.cluster.catchUp() : admitSender(node, context, sender));
  const call = callOf(node, context, sender);
  return [call, await readBody(context, sender, input, call.host ? HOST_BODY_BYTES : BODY_BYTES)];
}

async function callOperation(node: RelayNode, context: Context<Env>, name: OperationName): Promise<unknown> {
  const anyone = name === 'links.claim';
  const [call, input] = await open<unknown>(node, context, operations[name].input, { anyone });
  if (call.caller === call.host && !anyone && name !== 'token' && name !== 'prove')
    throw new Refusal('restricted', 'a host reads and writes only as its agents');
  // Or an attestation that has run out could be kept alive for ever.
  if (name === 'token' && /^bearer/i.test(context.req.header('authorization') ?? '')) {
    throw new Refusal('auth-required', 'a token is traded for a NIP-98 signature, not for another token');
  }
  node.rates.take('read', call.caller);
  const turns = context.req.header(TURN_HEADER);
  const serve = operationHandlers[name] as (call: Call, input: unknown) => unknown;
  return turns === undefined ? serve(call, input) : serve(...(await withinTurns(call, name, input, turns.split(','))));
}

async function openInternal<Input>(
  node: RelayNode,
  context: Context<Env>,
  input: z.ZodType<Input>,
): Promise<[Call & { host: string }, Input]> {
  const version = Number(context.req.header(VERSION_HEADER));
  if (version !== INTERNAL_VERSION) {
    const older = version > INTERNAL_VERSION ? 'relay' : 'host';
    throw new WilcoError(
      'user_error',
      `This host and its relay are different versions of Wilco. Upgrade the ${older}.`,
    );
  }
  const [{ host, ...call }, body] = await open(node, context, input);
  if (host === null) throw new Refusal('restricted', 'only a paired host calls this');
  return [{ ...call, host }, body];
}

export function errorResponse(node: RelayNode, thrown: unknown, context: Context<Env>): Response {
  const error = asWilcoError(node, thrown);
  const unsigned = error instanceof Refusal && error.prefix === 'auth-required';
  return context.json(error.toJSON(), unsigned ? 401 : (statuses[error.code] ?? 500));
}

export function apiRoutes(node: RelayNode): Hono<Env> {
  const app = new Hono<Env>();
  app.onError((thrown, context) => errorResponse(node, thrown, context));

  app.get(`${API_PATH}/openapi.json`, (context) => context.json(openApi(node.addresses.url)));
  app.post(`${API_PATH}/:name`, async (context) => {
    const name = context.req.param('name');
    if (!Object.hasOwn(operations, name)) {
      throw new WilcoError('not_found', `There is no operation "${name}".${didYouMean(name, Object.keys(operations))}`);
    }
    return context.json((await callOperation(node, context, name as OperationName)) as object);
  });

  app.post(`${INTERNAL_PATH}/heartbeat`, async (context) => {
    const [{ host }, beat] = await openInternal(node, context, hostOperations.heartbeat.input);
    return context.json(await heartbeat(node, host, beat));
  });
  app.post(`${INTERNAL_PATH}/activity`, async (context) => {
    const [{ host }, { turns }] = await openInternal(node, context, hostOperations.activity.input);
    await passActivity(node, host, turns);
    return context.json({});
  });
  app.post(`${INTERNAL_PATH}/finish`, async (context) => {
    const [{ host, caller }, ending] = await openInternal(node, context, hostOperations.finish.input);
    await finishTurn(node, { host, agent: caller }, ending);
    return context.json({});
  });
  app.post(`${INTERNAL_PATH}/unread`, async (context) => {
    const [{ caller }] = await openInternal(node, context, hostOperations.unread.input);
    return context.json(await unread(node, caller));
  });
  app.post(`${INTERNAL_PATH}/place`, async (context) => {
    const [{ host }, placement] = await openInternal(node, context, hostOperations.place.input);
    return context.json(await registerAgent(node, host, placement));
  });
  return app;
}
