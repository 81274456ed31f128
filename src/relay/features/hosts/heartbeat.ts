// A heartbeat lists all that a host is doing, and the reply all that it should do. Either may be lost or repeated.

import type { z } from 'zod';
import { type Delivery, requestsIn } from '../../../ledger/delivery.ts';
import type { Lease } from '../../../ledger/presence.ts';
import { applyToTurn, turnOf } from '../../../ledger/turns.ts';
import type { ChatUpdate } from '../../../protocol/chat-reports.ts';
import { isOpen } from '../../../protocol/delivery.ts';
import { type Agent, type Directory, type Host, isChat } from '../../../protocol/directory.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { HostOutput, hostOperations } from '../../../protocol/host-operations.ts';
import { withPlausibleEnd } from '../../../protocol/host-reports.ts';
import type { TurnRef } from '../../../protocol/message-tags.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';
import { handleFailedCommand } from '../commands/kinds.ts';
import { renewFileLeases } from '../file-leases/file-leases.ts';
import { applyChatJoins, applyChatReports, chatRuntime, chatsOn } from '../terminal-chats/reports.ts';
import { loadClaimedTurns, planClaimedTurns } from '../turns/claimed.ts';
import { addCoreMemory } from '../turns/core-memory.ts';
import { historiesOfSigners } from '../turns/key-histories.ts';
import type { TurnPlan } from '../turns/load.ts';
import { recordUsage } from '../usage/record.ts';
import { recordConfinement } from './confinement.ts';
import { checkInstanceCount, endLease, putLease } from './leases.ts';
import { recordOwnerKey } from './owner-key.ts';

type HeartbeatInput = z.output<(typeof hostOperations)['heartbeat']['input']>;
type HeartbeatReply = Omit<HostOutput<'heartbeat'>, 'turns' | 'directoryVersion' | 'agents' | 'chats'> & {
  plans: TurnPlan[];
  chatUpdates: ChatUpdate[];
};

const agentsOn = (directory: Directory, host: string): Agent[] =>
  directory.findAgents(`onHost:${host}`).filter((agent) => !isChat(agent));

/** Renews the reported turns that still hold their claim, and lists the others for the host to stop. */
function applyTurnReports(
  tx: Transaction,
  beat: HeartbeatInput,
  placed: Set<string>,
): Pick<HeartbeatReply, 'stop' | 'denied'> & Pick<Lease, 'closedTurns'> {
  const { store } = tx.ledger;
  const stop: TurnRef[] = [];
  const denied: string[] = [];
  const closedTurns: Lease['closedTurns'] = [];
  for (const { delivery, attempt, usage, ...progress } of beat.turns) {
    recordUsage(tx, { delivery, attempt, usage }, (agent) => placed.has(agent));
    const own = (): Delivery[] => turnOf(store, { delivery, attempt }).filter(({ to }) => placed.has(to));
    applyToTurn(tx.ledger, own(), { type: 'progress', holder: beat.instance, ...progress });
    const turn = own();
    const [first] = turn;
    if (!first) stop.push({ delivery, attempt });
    else if (!turn.some(({ state }) => isOpen(state)))
      closedTurns.push({ agent: first.to, thread: first.session.thread, delivery });
    for (const { id, resolution } of requestsIn(first?.claim)) if (resolution === 'timeout') denied.push(id);
  }
  return { stop, denied, closedTurns };
}

/** Turns that this instance was given but does not report, because the reply that contained them was lost. */
function findUnreportedTurns(tx: Transaction, beat: HeartbeatInput): Delivery[][] {
  const reported = new Set(beat.turns.map(({ delivery }) => delivery));
  const lost = tx.data.deliveries
    .where('holder', beat.instance)
    .filter(({ id, claim, recipientType }) => recipientType !== 'chat' && claim?.turn === id && !reported.has(id));
  return lost.map(({ id, attempt }) => turnOf(tx.ledger.store, { delivery: id, attempt }));
}

function syncCommands(
  tx: Transaction,
  host: Host,
  beat: HeartbeatInput,
  placed: Set<string>,
): HeartbeatReply['commands'] {
  const pending = tx.data.commands
    .where('pending_for', host.owner)
    .filter(({ target }) => target === host.pubkey || placed.has(target));
  return pending
    .toSorted((a, b) => a.seq - b.seq)
    .flatMap((command) => {
      const { event, target, action } = command;
      const done = beat.commandsDone.find(({ id }) => id === command.id);
      const authTag = tx.directory.agent(event.pubkey)?.authTag ?? null;
      const keyHistories = historiesOfSigners(tx.directory, tx.relay, host.owner, [event.pubkey]);
      if (!done) return [{ event, target, action, authTag, keyHistories }];
      const { error, result = null } = done;
      tx.data.commands.put({ ...command, state: error === null ? 'done' : 'failed', error, result });
      if (error !== null) handleFailedCommand(tx, command);
      return [];
    });
}

/** When each of a host's agents was last active. An agent whose tool is running, and has not hung, is active now. */
function lastActiveTimes(
  { data, now, timers }: Transaction,
  { turns, chats }: HeartbeatInput,
  own: Set<string>,
): Map<string, number> {
  const reports = [
    ...turns.flatMap((turn) => {
      const delivery = data.deliveries.get(turn.delivery);
      return delivery ? [{ ...turn, agent: delivery.to }] : [];
    }),
    ...chats,
  ];
  const times = reports
    .filter(({ agent }) => own.has(agent))
    .map(({ agent, quietMs, tool }): [string, number] => [
      agent,
      tool !== null && quietMs < timers.toolTimeout ? now : now - quietMs,
    ]);
  return new Map(times.sort(([, a], [, b]) => a - b));
}

/** Queues a turn for each follow-up that has none, and returns the ids of those that are over. */
function applyFollowUps({ ledger }: Transaction, { followUps }: HeartbeatInput, placed: Set<string>): string[] {
  return followUps.flatMap(({ id, delivery }) => {
    const earlier = ledger.store.get(delivery);
    return earlier && placed.has(earlier.to) && ledger.followUp(earlier, id) ? [] : id;
  });
}

function applyHeartbeat(tx: Transaction, pubkey: string, beat: HeartbeatInput): HeartbeatReply {
  const { data, ledger } = tx;
  const host = tx.directory.admitted(pubkey) as Host;
  const before = data.leases.get(beat.instance);
  if (before && (before.host !== pubkey || before.beat >= beat.beat))
    throw new WilcoError('conflict', 'A later heartbeat has arrived already.');
  if (!before?.live) checkInstanceCount(tx, pubkey, beat.replaces);
  tx.callingHost = pubkey;

  const agents = agentsOn(tx.directory, pubkey);
  const chats = chatsOn(tx.directory, pubkey);
  const placed = new Set(agents.map((agent) => agent.pubkey));
  const joined = new Set(chats.map((chat) => chat.pubkey));
  const runtimes: Lease['runtimes'] = Object.fromEntries([
    ...beat.runtimes.flatMap(({ agent, hold, ...report }) =>
      placed.has(agent) ? [[agent, { ...report, hold: hold && withPlausibleEnd(hold, tx.now) }]] : [],
    ),
    ...beat.chats.flatMap((report) => (joined.has(report.agent) ? [[report.agent, chatRuntime(report, tx.now)]] : [])),
  ]);
  const lease: Lease = {
    id: beat.instance,
    host: pubkey,
    live: true,
    beat: beat.beat,
    beatAt: tx.now,
    runtimes,
    closedTurns: [],
  };
  putLease(tx, lease, [...agents, ...chats]);
  const replaced = before || !beat.replaces ? undefined : data.leases.get(beat.replaces);
  if (replaced?.live && replaced.host === pubkey) endLease(tx, replaced);
  for (const old of data.leases.where('state', 'lapsed')) if (old.host === pubkey) data.leases.remove(old.id);

  const { closedTurns, ...instructions } = applyTurnReports(tx, beat, placed);
  data.leases.put({ ...lease, closedTurns });
  for (const { agent } of [...closedTurns, ...(before?.closedTurns ?? [])]) ledger.markForReview(agent);
  renewFileLeases(tx, lastActiveTimes(tx, beat, new Set([...placed, ...joined])));
  const chatUpdates = applyChatReports(tx, lease, beat.chats);
  const reply = {
    closedFollowUps: applyFollowUps(tx, beat, placed),
    leaseMs: tx.timers.lease,
    ...instructions,
    chatUpdates,
    commands: syncCommands(tx, host, beat, placed),
  };

  const lost = findUnreportedTurns(tx, beat);
  if (beat.mode !== 'working') {
    if (beat.mode === 'goodbye') endLease(tx, lease);
    applyToTurn(ledger, lost.flat(), { type: 'release' });
    return { ...reply, plans: [] };
  }
  const ready = agents.filter(
    (agent) => !runtimes[agent.pubkey]?.hold && data.deliveries.where('open_to', agent.pubkey).length > 0,
  );
  const claimed = ready.flatMap((agent) => ledger.claimTurns(agent.pubkey, beat.instance));
  return { ...reply, plans: planClaimedTurns(tx, [...lost, ...claimed]) };
}

export async function handleHeartbeat(
  node: RelayNode,
  host: string,
  beat: HeartbeatInput,
): Promise<HostOutput<'heartbeat'>> {
  const refused = await applyChatJoins(node, host, beat.chats);
  const seen = beat.directoryVersion === node.store.head.directory_version ? node.store.directory : undefined;
  const { plans, chatUpdates, ...reply } = await node.store.write(host, { type: 'heartbeat' }, (tx) => {
    // A host rereads its agents' files when the directory changes. Until then it may report what an edit has replaced.
    if (tx.directory === seen) {
      if (beat.confinement !== null) recordConfinement(tx, host, agentsOn(seen, host), beat.confinement);
      if (beat.ownerKey) recordOwnerKey(tx, host, beat.ownerKey);
    }
    return applyHeartbeat(tx, host, beat);
  });
  const turns = await addCoreMemory(node, await loadClaimedTurns(node, plans), beat.coreMemory);
  // Read after the turns, so that none of them shows the owner by a key that the history lacks.
  const { directory, head } = node.store;
  const { owner } = directory.identities.get(host) as Host;
  const directoryVersion = head.directory_version;
  const agents = beat.directoryVersion === directoryVersion ? null : agentsOn(directory, host);
  return {
    ...reply,
    directoryVersion,
    chats: { present: chatUpdates, refused },
    agents: agents?.map(({ pubkey, name, stopped }) => ({ pubkey, name, stopped })) ?? null,
    ...(agents && { ownerHistory: directory.historyOf(node.pubkey, owner) }),
    turns,
  };
}
