// Computes the stale views of members and agents, once for all the viewers who see the same.
import { isDeepStrictEqual } from 'node:util';
import { roomsOf } from '../../policy/autonomy.ts';
import { mayReadChannel } from '../../policy/read.ts';
import { hasLeft, isChat, type Member } from '../../protocol/directory.ts';
import type { AgentView, MemberView } from '../../protocol/shapes.ts';
import type { Queue } from '../../store/delivery-queries.ts';
import type { RelayNode } from '../core/node.ts';
import type { Transaction } from '../core/transaction.ts';
import { agentView, memberView, queueLength } from '../features/members/views.ts';
import type { PresenceSnapshot } from './presence-snapshot.ts';
import type { Viewer } from './viewer.ts';

interface Views {
  member?: MemberView;
  agent?: AgentView;
}

const UNAVAILABLE = ['held', 'crashed', 'stopped', 'offline'];

/** What decides whether an ask would be accepted, and would start. */
const availabilityOf = (agent: AgentView | undefined): unknown =>
  agent && [
    UNAVAILABLE.includes(agent.status) && agent.status,
    agent.status === 'working' ? null : agent.reason,
    agent.until,
    agent.respondTo,
    agent.sandbox,
    agent.awaitsConfirmation,
  ];

/** A member's views for each of the viewers. */
function viewsOf(
  node: RelayNode,
  presence: PresenceSnapshot,
  tx: Transaction,
  member: Member | undefined,
  viewers: Viewer[],
  queue: Queue | undefined,
): Views[] {
  if (!member || hasLeft(member)) return viewers.map(() => ({}));
  if (member.type === 'person') {
    const views = {
      member: { ...memberView(node, tx, member, member.pubkey), status: presence.statusOf(member.pubkey) },
    };
    return viewers.map(() => views);
  }
  const { directory } = tx;
  const rooms = isChat(member) ? roomsOf(directory, member.pubkey) : [];
  const shared = new Map<string, Views>();
  return viewers.map(({ account }) => {
    const readable = rooms.map(({ id }) => mayReadChannel(directory, account, id));
    const group = [account === member.owner, queueLength(directory, queue, account), readable].join();
    const views = shared.get(group) ?? {
      member: memberView(node, tx, member, account),
      agent: agentView(tx, member, account, queue),
    };
    shared.set(group, views);
    return views;
  });
}

function store(viewer: Viewer, key: string, { member, agent }: Views): void {
  if (!isDeepStrictEqual(availabilityOf(viewer.agents.get(key)), availabilityOf(agent)))
    viewer.announce('availability', key);
  viewer.members.set(key, member);
  viewer.agents.set(key, agent);
}

/** Without `accounts`, it computes every member. */
export async function refreshMembers(
  node: RelayNode,
  presence: PresenceSnapshot,
  viewers: Viewer[],
  accounts?: string[],
): Promise<void> {
  if (viewers.length === 0 || accounts?.length === 0) return;
  const wanted = accounts ?? node.store.directory.findMembers('person', 'agent').map(({ pubkey }) => pubkey);
  const queues = await node.store
    .queryAsRelay()
    .deliveries.queues(wanted.filter((it) => node.store.directory.agent(it)));
  const viewsByKey = await node.store.readAsRelay((tx) => {
    const { directory } = tx;
    const viewsOfMember = (it: string): Views[] =>
      viewsOf(node, presence, tx, directory.member(it), viewers, queues.get(it));
    return new Map(wanted.map((it) => [directory.currentKey(it), viewsOfMember(it)]));
  });
  for (const [index, viewer] of viewers.entries()) {
    for (const [key, views] of viewsByKey) store(viewer, key, views[index] ?? {});
    if (!accounts) for (const list of [viewer.members, viewer.agents]) list.removeUnless((key) => viewsByKey.has(key));
  }
}
