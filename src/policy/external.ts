// What an agent may not do in external work. The relay and the host both check this, each with its own records.
import type { Delivery } from '../ledger/delivery.ts';
import { isExternal } from '../ledger/external.ts';
import { type ExternalLimit, externalRefusal } from '../protocol/external.ts';
import { Kind } from '../protocol/kinds.ts';
import type { Act } from './act.ts';
import type { PolicyResult } from './refusals.ts';

const LIMIT_BY_KIND: Partial<Record<number, ExternalLimit>> = {
  [Kind.memory]: 'memory',
  [Kind.workflow]: 'workflows',
  [Kind.runWorkflow]: 'workflows',
  [Kind.command]: 'agents',
};

/** The limit that forbids publishing or deleting an event of this kind, if any. */
export const limitOnKind = (kind: number | undefined): ExternalLimit | undefined =>
  kind === undefined ? undefined : LIMIT_BY_KIND[kind];

/** `ack` is left out: the relay cannot tell which of an agent's turns calls it, and every turn needs it. */
export const steersOtherWork = (verb: string): boolean => verb === 'retry' || verb === 'cancel';

function limitOnAct(act: Act): ExternalLimit | undefined {
  switch (act.type) {
    case 'writeMemory':
      return 'memory';
    case 'saveWorkflow':
    case 'runWorkflow':
      return 'workflows';
    case 'command':
      return 'agents';
    case 'amend':
    case 'deleteEvent':
      return limitOnKind(act.kind);
    case 'steer':
      return steersOtherWork(act.verb) && !act.delivery.chain.external ? 'otherWork' : undefined;
    default:
      return undefined;
  }
}

/** `work` gives all that the actor is working on. An act does not say which turn it is from, so any of them counts. */
export function checkExternalAct(act: Act, work: () => Delivery[]): PolicyResult {
  const limit = limitOnAct(act);
  if (!limit) return null;
  const turns = work();
  // Before it writes memory, a host reads it in the name of one turn. So its other turns need not lose their memory.
  if (limit === 'memory' && !turns.every(isExternal)) return null;
  return checkExternalWork(turns, limit);
}

export function checkExternalWork(turns: Delivery[], limit: ExternalLimit): PolicyResult {
  const source = turns.find(isExternal)?.chain.external;
  return source ? externalRefusal(source, limit) : null;
}

/** An agent reads a message's current text, so an edit could put external text into work that is not marked. */
export const checkExternalEdit = (work: Delivery, deliveries: Delivery[]): PolicyResult =>
  deliveries.some((delivery) => delivery.recipientType !== 'person' && !isExternal(delivery))
    ? checkExternalWork([work], 'otherWork')
    : null;
