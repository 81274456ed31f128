// Loads all that a host needs to run a turn. `planTurn` reads the ledger in the write, and `loadTurn` adds the texts.

import type { Delivery } from '../../../ledger/delivery.ts';
import { requestOf, workOf } from '../../../ledger/turns.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { isOpen } from '../../../protocol/delivery.ts';
import { withDisplayNames } from '../../../protocol/display-names.ts';
import type { NostrEvent } from '../../../protocol/event.ts';
import { explain } from '../../../protocol/explain.ts';
import { readExternalTag } from '../../../protocol/external.ts';
import type { AskResult, Proof, Turn, TurnMessage } from '../../../protocol/host-operations.ts';
import { authorOf } from '../../../protocol/workflows.ts';
import type { MessageWithEdit } from '../../../store/message-queries.ts';
import { sessionKey } from '../../../store/records.ts';
import { channelView } from '../../core/channel-view.ts';
import { findAsk } from '../../core/find-ask.ts';
import type { Queries } from '../../core/gated-store.ts';
import { messageView } from '../../core/message-view.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { utcClock } from '../deliveries/notices.ts';
import { deliveryView } from '../deliveries/views.ts';
import { loadEvidence } from '../workflows/evidence.ts';
import { historiesOfSigners } from './key-histories.ts';

const MAX_CONTEXT_MESSAGES = 100;
const MAX_CONTEXT_CHARACTERS = 200_000;
const NO_CONTEXT = { context: [], contextIsCut: false };

export interface TurnPlan
  extends Pick<
    Turn,
    | 'agent'
    | 'delivery'
    | 'attempt'
    | 'repeated'
    | 'channel'
    | 'thread'
    | 'waitsFor'
    | 'refusedAnswer'
    | 'consent'
    | 'rotation'
    | 'followUp'
    | 'automatic'
    | 'followsFeedback'
    | 'task'
  > {
  request: Delivery | undefined;
  /** For a turn with no request, whose signature the host could check: who made the ask that it follows. */
  earlierAsker: string | undefined;
  corrections: Delivery[];
  chain: Delivery['chain'];
  /** The sequence number at which the context ends. */
  upTo: number;
  /** The log's length when the turn was planned. A later edit came too late to cancel it, and so must not change it. */
  editsUpTo: number;
  /** In these results, `answer` is a message's id instead of its text. */
  results: AskResult[];
  earlierResults: AskResult[];
}

function resultOf(tx: Transaction, { about, from }: Delivery): AskResult[] {
  const ask = about && tx.data.deliveries.get(about.ask);
  if (!about || !ask) return [];
  const { state, reason, answer } = about;
  const { cause, fix } = explain({ ...withDisplayNames(deliveryView(tx, ask, null)), state, reason }, utcClock(tx.now));
  return [
    {
      from: tx.directory.displayNameOf(from),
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
  const request = requestOf(store, first);
  // Like an open ask, a result that this turn does not read stops its final message from counting as the answer.
  const awaited = tx.ledger.outstanding(work.id, turn).map(({ purpose, to, from }) => (purpose === 'ask' ? to : from));
  const alreadyRead = store
    .causedBy(work.id)
    .filter(({ about, state }) => !isOpen(state) && about && !isOpen(about.state));
  // An agent that was handed an ask in a DM is shown that DM only up to the ask.
  const isOutsider = first.automatic && !mayReadChannel(tx.directory, first.to, channel.id);
  const session = sessionKey(first.to, first.session);
  return {
    agent: first.to,
    delivery: first.id,
    attempt: first.attempt,
    repeated: first.attempt > 1,
    channel: channelView(tx.directory, channel, first.to),
    thread: first.session.thread,
    waitsFor: [...new Set(awaited.map((pubkey) => tx.directory.displayNameOf(pubkey)))],
    refusedAnswer: tx.data.keptAnswers.get(first.id)?.text ?? null,
    request,
    earlierAsker: request ? undefined : findAsk(tx, first)?.from,
    corrections: turn.filter((delivery) => delivery.corrects && delivery !== first),
    consent: work.consent,
    followUp: first.followUp,
    automatic: first.automatic,
    followsFeedback: tx.data.tasks.get(first.task)?.feedbackSessions?.includes(session),
    task: first.task,
    rotation: tx.data.rotations.get(session)?.seq ?? 0,
    chain: first.chain,
    upTo: isOutsider ? (findAsk(tx, first)?.seq ?? 0) : Math.max(...turn.map(({ seq }) => seq)),
    // A read may find a delivery that is newer than the head that it began with.
    editsUpTo: Math.max(tx.data.head, ...turn.map(({ seq }) => seq)),
    results: turn.flatMap((delivery) => resultOf(tx, delivery)),
    earlierResults: alreadyRead.flatMap((delivery) => resultOf(tx, delivery)),
  };
}

/** The gate is not asked: the ledger has given the agent this turn, and that determines what the agent is shown. */
const queriesFor = (node: RelayNode): Queries => node.store.queryAsRelay();

function toTurnMessage(node: RelayNode, [first, ...rest]: MessageWithEdit[]): TurnMessage | undefined {
  if (!first) return undefined;
  const { id, from, pubkey, text, at, files, removedMentions } = withDisplayNames(messageView(node, first, ...rest));
  const external = node.store.directory.token(pubkey) ? 'token' : readExternalTag(first.entry.event, node.pubkey);
  return {
    id,
    from,
    pubkey,
    text,
    at,
    removedMentions,
    ...(files.length > 0 && { files }),
    ...(external && { external }),
  };
}

function proofOf(node: RelayNode, event: NostrEvent): Proof {
  const author = node.store.directory.identities.get(event.pubkey);
  if (author?.type === 'token') return { event, authTag: null, grant: author.grant };
  return { event, authTag: author?.type === 'agent' ? author.authTag : null };
}

/** The thread as it was when the turn was requested: its root, and as many of the newest messages as fit. */
async function loadContext(
  node: RelayNode,
  { thread, upTo }: TurnPlan,
  shown: Set<string | null>,
): Promise<Pick<Turn, 'context' | 'contextIsCut'>> {
  const isContext = ({ entry }: MessageWithEdit): boolean =>
    authorOf(entry.event, node.pubkey) !== node.pubkey && !shown.has(entry.target ?? entry.event.id);
  const newest = await queriesFor(node).messages.newest({ thread }, MAX_CONTEXT_MESSAGES, upTo, upTo);
  const hasRoot = newest.length < MAX_CONTEXT_MESSAGES || newest[0]?.entry.event.id === thread;
  const root = hasRoot
    ? newest.filter(({ entry }) => entry.event.id === thread)
    : (await queriesFor(node).messages.withAllParts(thread, upTo)).slice(0, 1);
  const replies = newest
    .filter((it) => it.entry.event.id !== thread && isContext(it))
    .flatMap((it) => toTurnMessage(node, [it]) ?? []);

  let remaining = MAX_CONTEXT_CHARACTERS;
  const overflow = replies.findLastIndex(({ text }) => {
    remaining -= text.length;
    return remaining < 0;
  });
  const rootMessages = root.filter(isContext).flatMap((it) => toTurnMessage(node, [it]) ?? []);
  return { context: [...rootMessages, ...replies.slice(overflow + 1)], contextIsCut: !hasRoot || overflow >= 0 };
}

async function loadResultText(node: RelayNode, { editsUpTo }: TurnPlan, result: AskResult): Promise<AskResult> {
  const parts = result.answer === null ? [] : await queriesFor(node).messages.withAllParts(result.answer, editsUpTo);
  const turnMessage = toTurnMessage(node, parts);
  return { ...result, answer: turnMessage?.text ?? null, files: turnMessage?.files };
}

/** The text that asked, with any edit that was made while the ask waited. Empty if it was deleted. */
export const loadAskText = (node: RelayNode, plan: TurnPlan, ask: Delivery): Promise<MessageWithEdit[]> =>
  queriesFor(node).messages.withAllParts(ask.message, ask.editsUpTo ?? plan.editsUpTo);

async function loadRequest(node: RelayNode, { id }: Delivery, parts: MessageWithEdit[]): Promise<Turn['request']> {
  const turnMessage = toTurnMessage(node, parts);
  const evidence = parts[0] && (await loadEvidence(node, parts[0].entry.event));
  const events = evidence?.events ?? parts.map(({ entry, edit }) => (edit ?? entry).event);
  const proofs = events.map((event) => proofOf(node, event));
  return turnMessage ? { ...turnMessage, delivery: id, proofs, workflow: evidence?.workflow } : null;
}

/** Returns null if the request was just deleted, which has also cancelled the turn. */
export async function loadTurn(node: RelayNode, plan: TurnPlan): Promise<Turn | null> {
  const { chain, earlierAsker, upTo: _, editsUpTo: __, ...turn } = plan;
  const { log } = queriesFor(node);
  const shown = new Set([
    ...[plan.request, ...plan.corrections].map((ask) => ask?.message ?? null),
    ...[...plan.results, ...plan.earlierResults].map(({ answer }) => answer),
  ]);
  const parts = plan.request ? await loadAskText(node, plan, plan.request) : [];
  // Most requests start both their chain and their thread, and then there is nothing more to read.
  const requestEntry = parts[0]?.entry;
  const [request, corrections, [chainStart], context, results, earlierResults] = await Promise.all([
    plan.request ? loadRequest(node, plan.request, parts) : null,
    Promise.all(plan.corrections.map(async (ask) => loadRequest(node, ask, await loadAskText(node, plan, ask)))),
    requestEntry?.event.id === chain.event ? [requestEntry] : log.byIds([chain.event]),
    requestEntry?.event.id === plan.thread && requestEntry.seq === plan.upTo
      ? NO_CONTEXT
      : loadContext(node, plan, shown),
    Promise.all(plan.results.map((result) => loadResultText(node, plan, result))),
    Promise.all(plan.earlierResults.map((result) => loadResultText(node, plan, result))),
  ]);
  if (!request && results.length === 0 && !plan.followUp) return null;
  // If a schedule or a webhook started the chain, the workflow's event is its proof.
  const [first] =
    chainStart && !chainStart.erased
      ? ((await loadEvidence(node, chainStart.event))?.events ?? [chainStart.event])
      : [];
  const proof = first ? proofOf(node, first) : null;
  const { directory } = node.store;
  const signers = [request, ...corrections].flatMap((it) => it?.proofs ?? []).map(({ event }) => event.pubkey);
  const origin = { name: directory.displayNameOf(chain.origin), pubkey: directory.currentKey(chain.origin), proof };
  const involved = earlierAsker === undefined ? chain.parties : [...(chain.parties ?? []), earlierAsker];
  return {
    ...turn,
    ...context,
    request,
    corrections: corrections.filter((it) => it !== null),
    results,
    earlierResults,
    origin,
    keyHistories: historiesOfSigners(directory, node.pubkey, directory.agent(plan.agent)?.owner, [
      chain.origin,
      ...signers,
    ]),
    parties: chain.parties,
    external: chain.external,
    isShared: involved?.some((party) => (directory.agent(party)?.owner ?? party) !== chain.origin),
  };
}
