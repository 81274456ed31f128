// All that a host needs to run a turn. The ledger's part is taken in the batch, and the texts are read after it.
import type { Delivery } from '../../../ledger/delivery.ts';
import { requestOf, workOf } from '../../../ledger/turns.ts';
import { isOpen } from '../../../protocol/delivery.ts';
import type { NostrEvent } from '../../../protocol/event.ts';
import { explain } from '../../../protocol/explain.ts';
import type { Proof, Result, Said, Turn } from '../../../protocol/host-operations.ts';
import { authorOf } from '../../../protocol/workflows.ts';
import type { Revised } from '../../../store/message-queries.ts';
import { inThread } from '../../../store/records.ts';
import { channelView } from '../../core/channel-view.ts';
import type { Queries } from '../../core/gated-store.ts';
import { messageView } from '../../core/message-view.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { utcClock } from '../deliveries/notices.ts';
import { deliveryView } from '../deliveries/views.ts';
import { evidenceFor } from '../workflows/evidence.ts';

const CONTEXT_MESSAGES = 100;
const CONTEXT_CHARACTERS = 200_000;
const NO_CONTEXT = { context: [], contextIsCut: false };

export interface TurnPlan
  extends Pick<
    Turn,
    'agent' | 'delivery' | 'attempt' | 'repeated' | 'channel' | 'thread' | 'waitsFor' | 'kept' | 'consent' | 'rotation'
  > {
  request: Delivery | undefined;
  corrections: Delivery[];
  chain: Delivery['chain'];
  /** Where the context ends. */
  upTo: number;
  /** In these `answer` is a message's id. */
  results: Result[];
  earlierResults: Result[];
}

function resultOf(tx: Transaction, { about, from }: Delivery): Result[] {
  const ask = about && tx.data.deliveries.get(about.ask);
  if (!about || !ask) return [];
  const { state, reason, answer } = about;
  const { cause, fix } = explain({ ...deliveryView(tx, ask, null), state, reason }, utcClock(tx.now));
  return [
    {
      from: tx.directory.nameOf(from),
      ask: ask.id,
      state,
      reason,
      explanation: fix ? `${cause}. ${fix}` : cause,
      answer,
    },
  ];
}

export function planTurn(tx: Transaction, turn: Delivery[]): TurnPlan | undefined {
  const [first] = turn;
  const channel = first && tx.directory.channels.get(first.session.channel);
  if (!first || !channel) return undefined;
  const { store } = tx.ledger;
  const work = workOf(store, first);
  // A result that this turn does not read keeps its final message from being the answer, as an open ask does.
  const awaited = tx.ledger.outstanding(work.id, turn).map(({ purpose, to, from }) => (purpose === 'ask' ? to : from));
  const read = store.causedBy(work.id).filter(({ about, state }) => !isOpen(state) && about && !isOpen(about.state));
  return {
    agent: first.to,
    delivery: first.id,
    attempt: first.attempt,
    repeated: first.attempt > 1,
    channel: channelView(tx.directory, channel, first.to),
    thread: first.session.thread,
    waitsFor: [...new Set(awaited.map((pubkey) => tx.directory.nameOf(pubkey)))],
    kept: tx.data.keptAnswers.get(first.id)?.text ?? null,
    request: requestOf(store, first),
    corrections: turn.filter((delivery) => delivery.corrects && delivery !== first),
    consent: work.consent,
    rotation: tx.data.rotations.get(inThread(first.to, first.session))?.seq ?? 0,
    chain: first.chain,
    upTo: Math.max(...turn.map(({ seq }) => seq)),
    results: turn.flatMap((delivery) => resultOf(tx, delivery)),
    earlierResults: read.flatMap((delivery) => resultOf(tx, delivery)),
  };
}

/** The ledger has given the agent this turn, and that is what decides what it is shown. */
const queriesFor = (node: RelayNode): Queries => node.store.queryAsRelay();

function saidIn(node: RelayNode, [first, ...rest]: Revised[]): Said | undefined {
  if (!first) return undefined;
  const { id, from, pubkey, text, at, files } = messageView(node, first, ...rest);
  return { id, from, pubkey, text, at, ...(files.length > 0 && { files }) };
}

function proofOf(node: RelayNode, event: NostrEvent): Proof {
  const author = node.store.directory.identities.get(event.pubkey);
  return { event, authTag: author?.type === 'agent' ? author.authTag : null };
}

/** The thread as it read when the turn was called for: its root, and as many of the newest messages as fit. */
async function contextOf(
  node: RelayNode,
  { thread, upTo }: TurnPlan,
  shown: Set<string | null>,
): Promise<Pick<Turn, 'context' | 'contextIsCut'>> {
  const isContext = ({ entry }: Revised): boolean =>
    authorOf(entry.event, node.pubkey) !== node.pubkey && !shown.has(entry.target ?? entry.event.id);
  const newest = await queriesFor(node).messages.newest({ thread }, CONTEXT_MESSAGES, upTo, upTo);
  const hasRoot = newest.length < CONTEXT_MESSAGES || newest[0]?.entry.event.id === thread;
  const root = hasRoot
    ? newest.filter(({ entry }) => entry.event.id === thread)
    : (await queriesFor(node).messages.whole(thread, upTo)).slice(0, 1);
  const replies = newest
    .filter((it) => it.entry.event.id !== thread && isContext(it))
    .flatMap((it) => saidIn(node, [it]) ?? []);

  let room = CONTEXT_CHARACTERS;
  const overflow = replies.findLastIndex(({ text }) => {
    room -= text.length;
    return room < 0;
  });
  const opening = root.filter(isContext).flatMap((it) => saidIn(node, [it]) ?? []);
  return { context: [...opening, ...replies.slice(overflow + 1)], contextIsCut: !hasRoot || overflow >= 0 };
}

async function withText(node: RelayNode, result: Result): Promise<Result> {
  const parts = result.answer === null ? [] : await queriesFor(node).messages.whole(result.answer);
  const said = saidIn(node, parts);
  return { ...result, answer: said?.text ?? null, files: said?.files };
}

/** An ask is read as it is now, so that a typo mended while it waited is mended for the agent too. Null if deleted. */
async function requestIn(node: RelayNode, { id }: Delivery, parts: Revised[]): Promise<Turn['request']> {
  const said = saidIn(node, parts);
  const evidence = parts[0] && (await evidenceFor(node, parts[0].entry.event));
  const events = evidence?.events ?? parts.map(({ entry, edit }) => (edit ?? entry).event);
  const proofs = events.map((event) => proofOf(node, event));
  return said ? { ...said, delivery: id, proofs, workflow: evidence?.workflow } : null;
}

/** Null if the request was deleted a moment ago, which has cancelled the turn. */
export async function loadTurn(node: RelayNode, plan: TurnPlan): Promise<Turn | null> {
  const { chain, upTo: _, ...turn } = plan;
  const { directory } = node.store;
  const { log, messages } = queriesFor(node);
  const shown = new Set([
    ...[plan.request, ...plan.corrections].map((ask) => ask?.message ?? null),
    ...[...plan.results, ...plan.earlierResults].map(({ answer }) => answer),
  ]);
  const parts = plan.request ? await messages.whole(plan.request.message) : [];
  // Most requests begin their chain and their thread, and then there is no more to read.
  const asked = parts[0]?.entry;
  const [request, corrections, [beginning], context, results, earlierResults] = await Promise.all([
    plan.request ? requestIn(node, plan.request, parts) : null,
    Promise.all(plan.corrections.map(async (ask) => requestIn(node, ask, await messages.whole(ask.message)))),
    asked?.event.id === chain.event ? [asked] : log.byIds([chain.event]),
    asked?.event.id === plan.thread && asked.seq === plan.upTo ? NO_CONTEXT : contextOf(node, plan, shown),
    Promise.all(plan.results.map((result) => withText(node, result))),
    Promise.all(plan.earlierResults.map((result) => withText(node, result))),
  ]);
  if (!request && results.length === 0) return null;
  // A chain that a schedule or a webhook began is proven by the workflow.
  const [first] =
    beginning && !beginning.erased ? ((await evidenceFor(node, beginning.event))?.events ?? [beginning.event]) : [];
  const proof = first ? proofOf(node, first) : null;
  const origin = { name: directory.nameOf(chain.origin), pubkey: chain.origin, proof };
  return {
    ...turn,
    ...context,
    request,
    corrections: corrections.filter((it) => it !== null),
    results,
    earlierResults,
    origin,
    parties: chain.parties,
    isShared: chain.parties?.some((party) => (directory.agent(party)?.owner ?? party) !== chain.origin),
  };
}
