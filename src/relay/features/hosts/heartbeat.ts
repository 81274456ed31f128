// A heartbeat says all that a host is doing, and the reply all that it should be doing. Either can be lost or repeated.
import type { z } from 'zod';
import type { Delivery } from '../../../ledger/delivery.ts';
import type { Lease } from '../../../ledger/presence.ts';
import { applyToTurn, turnOf } from '../../../ledger/turns.ts';
import type { ChatNews } from '../../../protocol/chat-reports.ts';
import { isOpen } from '../../../protocol/delivery.ts';
import { type Agent, type Directory, type Host, isChat } from '../../../protocol/directory.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { InternalOutput, internalOperations } from '../../../protocol/host-operations.ts';
import type { TurnRef } from '../../../protocol/message-tags.ts';
import { chatsOn, runtimeOf, takeChatReports, takeJoins } from '../terminal-chats/reports.ts';
import { commit } from '../../core/gated-store.ts';
import type { Desk } from '../../core/transaction.ts';
import { renewLeases } from '../file-leases/file-leases.ts';
import type { RelayNode } from '../../core/node.ts';
import { endLease, putLease } from './leases.ts';
import { briefFor, type TurnPlan, toTurn } from '../turns/load.ts';

type Beat = z.output<(typeof internalOperations)['heartbeat']['input']>;
type Reply = Omit<InternalOutput<'heartbeat'>, 'turns' | 'roster' | 'agents' | 'chats'> & {
  plans: TurnPlan[];
  news: ChatNews[];
};

const hostedOn = (directory: Directory, host: string): Agent[] =>
  directory.agents().filter((agent) => agent.hosts.includes(host) && !isChat(agent));

/** Renews the turns that still hold their lease, and names those that do not. */
function takeReports(
  desk: Desk,
  beat: Beat,
  placed: Set<string>,
): Pick<Reply, 'stop' | 'denied'> & Pick<Lease, 'overtime'> {
  const { books } = desk.ledger;
  const stop: TurnRef[] = [];
  const denied: string[] = [];
  const overtime: Lease['overtime'] = [];
  for (const { delivery, attempt, ...progress } of beat.turns) {
    const own = (): Delivery[] => turnOf(books, { delivery, attempt }).filter(({ to }) => placed.has(to));
    applyToTurn(desk.ledger, own(), { type: 'progress', holder: beat.instance, ...progress });
    const turn = own();
    const [first] = turn;
    if (!first) stop.push({ delivery, attempt });
    else if (!turn.some(({ state }) => isOpen(state))) overtime.push({ agent: first.to, thread: first.session.thread });
    for (const { id, settled } of first?.grip?.approvals ?? []) if (settled === 'timeout') denied.push(id);
  }
  return { stop, denied, overtime };
}

/** Turns that this instance was given and does not report: the reply that carried them was lost. */
function unreported(desk: Desk, beat: Beat): Delivery[][] {
  const reported = new Set(beat.turns.map(({ delivery }) => delivery));
  const lost = desk.facts.deliveries
    .where('holder', beat.instance)
    .filter(({ id, grip, taker }) => taker !== 'chat' && grip?.turn === id && !reported.has(id));
  return lost.map(({ id, attempt }) => turnOf(desk.ledger.books, { delivery: id, attempt }));
}

function settleCommands(desk: Desk, host: Host, beat: Beat, placed: Set<string>): Reply['commands'] {
  const pending = desk.facts.commands
    .where('pending_for', host.owner)
    .filter(({ target }) => target === host.pubkey || placed.has(target));
  return pending
    .toSorted((a, b) => a.seq - b.seq)
    .flatMap((command) => {
      const { event, target, action } = command;
      const done = beat.commandsDone.find(({ id }) => id === command.id);
      if (!done) return [{ event, target, action, authTag: desk.directory.agent(event.pubkey)?.authTag ?? null }];
      const { error, result = null } = done;
      desk.facts.commands.put({ ...command, state: error === null ? 'done' : 'failed', error, result });
      return [];
    });
}

/** When each of a host's own agents last showed work. One whose tool is running, and has not hung, does now. */
function lastAtWork({ facts, now, timers }: Desk, { turns, chats }: Beat, own: Set<string>): Map<string, number> {
  const reports = [
    ...turns.map((turn) => ({ ...turn, agent: facts.deliveries.get(turn.delivery)?.to ?? '' })),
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

function decideBeat(desk: Desk, pubkey: string, beat: Beat): Reply {
  const { facts, ledger } = desk;
  desk.allow(pubkey, { type: 'heartbeat' });
  const host = desk.directory.admitted(pubkey) as Host;
  const before = facts.leases.get(beat.instance);
  if (before && (before.host !== pubkey || before.beat >= beat.beat))
    throw new WilcoError('conflict', 'A later heartbeat has arrived already.');
  desk.attentiveHost = pubkey;

  const agents = hostedOn(desk.directory, pubkey);
  const chats = chatsOn(desk.directory, pubkey);
  const placed = new Set(agents.map((agent) => agent.pubkey));
  const joined = new Set(chats.map((chat) => chat.pubkey));
  const runtimes: Lease['runtimes'] = Object.fromEntries([
    ...beat.runtimes.flatMap(({ agent, ...report }) => (placed.has(agent) ? [[agent, report]] : [])),
    ...beat.chats.flatMap((report) => (joined.has(report.agent) ? [[report.agent, runtimeOf(report, desk.now)]] : [])),
  ]);
  const lease: Lease = {
    id: beat.instance,
    host: pubkey,
    live: true,
    beat: beat.beat,
    beatAt: desk.now,
    runtimes,
    overtime: [],
  };
  putLease(desk, lease, [...agents, ...chats]);
  const replaced = before ? undefined : facts.leases.get(beat.replaces ?? '');
  if (replaced?.live && replaced.host === pubkey) endLease(desk, replaced);
  for (const old of facts.leases.where('state', 'lapsed')) if (old.host === pubkey) facts.leases.remove(old.id);

  const { overtime, ...orders } = takeReports(desk, beat, placed);
  facts.leases.put({ ...lease, overtime });
  for (const { agent } of [...overtime, ...(before?.overtime ?? [])]) ledger.touch(agent);
  renewLeases(desk, lastAtWork(desk, beat, new Set([...placed, ...joined])));
  const news = takeChatReports(desk, lease, beat.chats);
  const reply = { leaseMs: desk.timers.lease, ...orders, news, commands: settleCommands(desk, host, beat, placed) };

  const lost = unreported(desk, beat);
  if (beat.mode !== 'working') {
    if (beat.mode === 'goodbye') endLease(desk, lease);
    applyToTurn(ledger, lost.flat(), { type: 'release' });
    return { ...reply, plans: [] };
  }
  const ready = agents.filter(
    (agent) => !runtimes[agent.pubkey]?.hold && facts.deliveries.where('open_to', agent.pubkey).length > 0,
  );
  const claimed = ready.flatMap((agent) => ledger.claim(agent.pubkey, beat.instance));
  return { ...reply, plans: [...lost, ...claimed].flatMap((turn) => briefFor(desk, turn) ?? []) };
}

export async function heartbeat(node: RelayNode, host: string, beat: Beat): Promise<InternalOutput<'heartbeat'>> {
  const refused = await takeJoins(node, host, beat.chats);
  const { plans, news, ...reply } = await commit(node, (desk) => decideBeat(desk, host, beat));
  const { directory, head } = node.store;
  const roster = head.directory_version;
  const agents = beat.roster === roster ? null : hostedOn(directory, host);
  const turns = await Promise.all(plans.map((plan) => toTurn(node, plan)));
  return {
    ...reply,
    roster,
    chats: { present: news, refused },
    agents: agents?.map(({ pubkey, name, stopped }) => ({ pubkey, name, stopped })) ?? null,
    turns: turns.filter((turn) => turn !== null),
  };
}
