// The operations that only hosts call.

import { type Context, Hono } from 'hono';
import type { z } from 'zod';
import { Refusal, WilcoError } from '../../../protocol/errors.ts';
import {
  type HostInput,
  hostOperations,
  INTERNAL_PATH,
  INTERNAL_VERSION,
  VERSION_HEADER,
} from '../../../protocol/host-operations.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Call } from '../../core/operation.ts';
import { errorResponse, readCall } from '../../http/api.ts';
import type { Env } from '../../http/request.ts';
import { registerAgent } from '../agents/register.ts';
import { saveSteps } from '../steps/save.ts';
import { type HostTaskOperationName, hostTaskHandlers } from '../tasks/host-calls.ts';
import { loadUnread } from '../terminal-chats/unread.ts';
import { publishActivity } from '../turns/activity.ts';
import { finishTurn } from '../turns/finish.ts';
import { handleHeartbeat } from './heartbeat.ts';
import { confirmOwnerKey, loadOwner } from './owner-key.ts';

/** Use the call's `node`. If the host's key is replaced meanwhile, its refusal says so, and the host repeats the call. */
async function readHostCall<Input>(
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
  const [{ host, ...call }, body] = await readCall(node, context, input);
  if (host === null) throw new Refusal('restricted', 'only a paired host may call this');
  return [{ ...call, host }, body];
}

function serveTaskCall<Name extends HostTaskOperationName>(app: Hono<Env>, relay: RelayNode, name: Name): void {
  app.post(`${INTERNAL_PATH}/${name}`, async (context) => {
    const schema = hostOperations[name].input as z.ZodType as z.ZodType<HostInput<Name>>;
    const [{ node, host }, input] = await readHostCall(relay, context, schema);
    return Response.json(await hostTaskHandlers[name](node, host, input));
  });
}

export function hostRoutes(relay: RelayNode): Hono<Env> {
  const app = new Hono<Env>();
  app.onError((thrown, context) => errorResponse(relay, thrown, context));
  app.post(`${INTERNAL_PATH}/heartbeat`, async (context) => {
    const [{ node, host }, beat] = await readHostCall(relay, context, hostOperations.heartbeat.input);
    return context.json(await handleHeartbeat(node, host, beat));
  });
  app.post(`${INTERNAL_PATH}/owner`, async (context) => {
    const [{ node, host }] = await readHostCall(relay, context, hostOperations.owner.input);
    return context.json(await loadOwner(node, host));
  });
  app.post(`${INTERNAL_PATH}/confirmKey`, async (context) => {
    const [{ node, host }, { ownerKey }] = await readHostCall(relay, context, hostOperations.confirmKey.input);
    await confirmOwnerKey(node, host, ownerKey);
    return context.json({});
  });
  app.post(`${INTERNAL_PATH}/activity`, async (context) => {
    const [{ node, host }, { turns }] = await readHostCall(relay, context, hostOperations.activity.input);
    await publishActivity(node, host, turns);
    return context.json({});
  });
  app.post(`${INTERNAL_PATH}/steps`, async (context) => {
    const [{ node, host, caller }, report] = await readHostCall(relay, context, hostOperations.steps.input);
    await saveSteps(node, { host, agent: caller }, report);
    return context.json({});
  });
  app.post(`${INTERNAL_PATH}/finish`, async (context) => {
    const [{ node, host, caller }, turnEnd] = await readHostCall(relay, context, hostOperations.finish.input);
    await finishTurn(node, { host, agent: caller }, turnEnd);
    return context.json({});
  });
  app.post(`${INTERNAL_PATH}/unread`, async (context) => {
    const [{ node, caller }] = await readHostCall(relay, context, hostOperations.unread.input);
    return context.json(await loadUnread(node, caller));
  });
  app.post(`${INTERNAL_PATH}/place`, async (context) => {
    const [{ node, host }, placement] = await readHostCall(relay, context, hostOperations.place.input);
    return context.json(await registerAgent(node, host, placement));
  });
  for (const name of Object.keys(hostTaskHandlers) as HostTaskOperationName[]) serveTaskCall(app, relay, name);
  return app;
}
