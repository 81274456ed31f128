// Refuses what external work may not do. The relay checks too, but loses sight of a turn once its delivery is closed.
import { z } from 'zod';
import type { Wilco } from '../../client/wilco.ts';
import type { AgentRequest } from '../../home/socket-requests.ts';
import { limitOnKind, steersOtherWork } from '../../policy/external.ts';
import { findTag, type Template, tagValues } from '../../protocol/event.ts';
import { type ExternalLimit, externalRefusal } from '../../protocol/external.ts';
import { Kind } from '../../protocol/kinds.ts';
import type { Caller } from './caller.ts';

const withId = z.object({ id: z.string() });

async function deletesWorkflow(wilco: Wilco, template: Template): Promise<boolean> {
  if (template.kind !== Kind.deletion) return false;
  if (findTag(template, 'a')?.[1]?.startsWith(`${Kind.workflow}:`)) return true;
  const workflows = await wilco.call('workflows.list', {});
  return workflows.some(({ event }) => tagValues(template, 'e').includes(event));
}

async function namesOtherWork(wilco: Wilco, input: unknown): Promise<boolean> {
  // The relay refuses an input that has no id.
  const named = withId.safeParse(input).data;
  return named !== undefined && (await wilco.call('deliveries', named)).deliveries.some(({ external }) => !external);
}

async function findLimit(wilco: Wilco, message: AgentRequest['message']): Promise<ExternalLimit | undefined> {
  switch (message.type) {
    case 'recall':
    case 'memorize':
      return 'memory';
    case 'publish':
      return (await deletesWorkflow(wilco, message.template)) ? 'workflows' : limitOnKind(message.template.kind);
    case 'call':
      return steersOtherWork(message.name) && (await namesOtherWork(wilco, message.input)) ? 'otherWork' : undefined;
    default:
      return undefined;
  }
}

/** `wilco` acts as the agent, with its full read access. */
export async function checkExternalLimits(
  { external }: Caller,
  wilco: Wilco,
  message: AgentRequest['message'],
): Promise<void> {
  if (!external) return;
  const limit = await findLimit(wilco, message);
  if (limit) throw externalRefusal(external.source, limit);
}
