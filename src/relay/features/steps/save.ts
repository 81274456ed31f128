// Stores what a host reports of a turn, and tells the channel's readers that there is something to fetch.
import type { Delivery } from '../../../ledger/delivery.ts';
import { gate } from '../../../policy/gate.ts';
import { Refusal } from '../../../protocol/errors.ts';
import type { HostInput } from '../../../protocol/host-operations.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { turnKey } from '../../../protocol/message-tags.ts';
import type { StoredTurn } from '../../../store/step-records.ts';
import { findAsk } from '../../core/find-ask.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';

function causeOf({ purpose, followUp, automatic }: Delivery): StoredTurn['cause'] {
  if (automatic) return automatic.type;
  if (followUp !== undefined) return 'follow_up';
  return purpose === 'result' ? 'result' : 'ask';
}

function applyReport(tx: Transaction, agent: string, report: HostInput<'steps'>): void {
  const { attempt, progress, steps } = report;
  const delivery = tx.data.deliveries.get(report.delivery);
  if (delivery?.to !== agent || attempt > delivery.attempt)
    throw new Refusal('invalid', 'this agent has taken no such turn');
  if (new Set(steps.map(({ index }) => index)).size < steps.length)
    throw new Refusal('invalid', 'a report has each step only once');
  const ask = findAsk(tx, delivery);
  if (!ask || tx.data.events.get(ask.message)?.erased) return;

  const { message, channel } = ask;
  const turn: StoredTurn = {
    id: turnKey(report),
    delivery: delivery.id,
    attempt,
    cause: causeOf(delivery),
    ask: ask.id,
    message,
    channel,
    agent,
    origin: delivery.chain.origin,
    couldPost: gate(tx.directory, agent, { type: 'post', channel }) === null,
    progress,
  };
  tx.data.changeSteps({ type: 'save', turn, steps, at: Math.ceil(tx.now) });
  const tags = [
    ['h', channel],
    ['e', message],
    ['delivery', ask.id],
    ['agent', agent],
  ];
  const event = tx.unsignedEvent({ kind: Kind.stepsHint, tags, content: String(progress.version) });
  tx.data.hint({ event, channel, audience: null });
}

export async function saveSteps(
  node: RelayNode,
  { agent, host }: { agent: string; host: string },
  report: HostInput<'steps'>,
): Promise<void> {
  node.disk.checkReserve();
  await node.store.write(agent, { type: 'reportSteps', host }, (tx) => applyReport(tx, agent, report));
}
