// The end of a hosted turn. Its messages and its outcome commit together, or not at all.
import type { Delivery } from '../../../ledger/delivery.ts';
import { applyToTurn, endTurn, turnOf, workOf } from '../../../ledger/turns.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { digest, type NostrEvent } from '../../../protocol/event.ts';
import type { TurnOutcome } from '../../../protocol/host-operations.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { readMarks, type TurnRef } from '../../../protocol/message-tags.ts';
import { attemptIsOver, keepRefused } from '../deliveries/answers.ts';
import { commit } from '../../core/gated-store.ts';
import type { Desk } from '../../core/transaction.ts';
import { decide, earlierWrite, inspect } from '../../core/ingest.ts';
import type { RelayNode } from '../../core/node.ts';
import { noteRecovery } from '../agents/alerts.ts';

/** Whether the agent has, in this very turn, replied to or acked what these events would answer. */
function isClosedByTool({ ledger }: Desk, [first]: Delivery[], events: NostrEvent[]): boolean {
  if (!first) return false;
  const answers = events.some((event) => readMarks(event).answers !== undefined);
  const { state } = answers ? workOf(ledger.books, first) : first;
  return state === 'answered' || state === 'acked';
}

function postFinal(desk: Desk, agent: string, events: NostrEvent[], turn: () => Delivery[]): void {
  const [first] = events;
  if (first && earlierWrite(desk, first)) return;
  // A model that has posted its answer by tool tends to say it again as its last words.
  const said = turn()[0]?.grip?.said;
  const repeats = first && events.length === 1 && digest(first.content.trim()) === said?.digest;
  const held = turn();
  const posts = repeats || isClosedByTool(desk, held, events) ? [] : events;
  if (posts.length === 0 && held.length === 0) throw attemptIsOver();

  for (const event of posts) decide(desk, agent, event);
  const last = posts.at(-1);
  endTurn(desk.ledger, turn(), last !== undefined && readMarks(last).answers !== undefined);
  for (const { id } of held) if (desk.facts.keptAnswers.get(id)) desk.facts.keptAnswers.remove(id);
}

function decideFinish(desk: Desk, agent: string, ref: TurnRef, outcome: TurnOutcome): void {
  const { ledger, facts } = desk;
  desk.allow(agent, { type: 'publish' });
  const turn = (): Delivery[] => turnOf(ledger.books, ref).filter(({ to }) => to === agent);
  if (outcome.type === 'final') {
    postFinal(desk, agent, outcome.events, turn);
    noteRecovery(desk, agent);
    return;
  }
  if (turn().length === 0) throw attemptIsOver();
  switch (outcome.type) {
    case 'error':
      facts.lastErrors.put({ id: agent, at: desk.now, text: outcome.detail });
      applyToTurn(ledger, turn(), {
        type: 'fault',
        reason: outcome.retry ? 'attempts' : 'runtime_error',
        detail: outcome.detail,
        retry: outcome.retry,
      });
      break;
    case 'declined':
      applyToTurn(ledger, turn(), { type: 'decline', reason: 'not_allowed', detail: outcome.detail });
      break;
    case 'refused':
      keepRefused(desk, turn(), { why: outcome.detail, text: outcome.text, event: null });
      break;
    case 'released':
      applyToTurn(ledger, turn(), { type: 'release' });
  }
}

export async function finish(
  node: RelayNode,
  { agent, host }: { agent: string; host: string },
  { outcome, ...ref }: TurnRef & { outcome: TurnOutcome },
): Promise<void> {
  const events = outcome.type === 'final' ? outcome.events : [];
  if (events.some(({ kind }) => kind !== Kind.message)) throw new Refusal('invalid', 'a turn ends with messages only');
  if (events.length > 0) node.rates.take('write', agent);
  await Promise.all(events.map((event) => inspect(node, agent, event)));
  await commit(node, (desk) => {
    desk.attentiveHost = host;
    decideFinish(desk, agent, ref, outcome);
  });
}
