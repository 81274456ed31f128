// Forwards the live activity of running turns to the readers of their channels.
import { turnOf, workOf } from '../../../ledger/turns.ts';
import { mayActAs } from '../../../policy/callers.ts';
import { gate } from '../../../policy/gate.ts';
import { mayReadChannel } from '../../../policy/read.ts';
import { maySeeSteps, stepAccessOf } from '../../../policy/steps.ts';
import { accessOf } from '../../../policy/wake.ts';
import type { Activity } from '../../../protocol/activity.ts';
import type { ScopedEvent } from '../../../protocol/filter.ts';
import type { ActivityReport } from '../../../protocol/host-operations.ts';
import { Kind } from '../../../protocol/kinds.ts';
import type { RelayNode } from '../../core/node.ts';
import type { Transaction } from '../../core/transaction.ts';

function activityEvents(
  tx: Transaction,
  host: string,
  { tool, draft, quietMs, ...ref }: ActivityReport,
): ScopedEvent[] {
  const { directory, ledger } = tx;
  const [turn] = turnOf(ledger.store, ref);
  const agent = turn && directory.agent(turn.to);
  if (!agent || turn.state !== 'working' || !mayActAs(directory, host, agent.pubkey)) return [];

  const { id, message, channel, revision } = workOf(ledger.store, turn);
  const eventFor = (audience: string | null, shown: Pick<Activity, 'tool' | 'text'>): ScopedEvent => {
    const activity: Activity = { delivery: id, revision, progressAt: tx.now - quietMs, ...shown };
    const tags = [['h', channel], ['e', message], ['delivery', id], ...(audience ? [['p', audience]] : [])];
    return {
      event: tx.unsignedEvent({ kind: Kind.activity, tags, content: JSON.stringify(activity) }),
      channel,
      audience,
    };
  };
  // Where the agent may not post, as in a DM with anyone but its owner, its draft is not shown either.
  const couldPost = gate(directory, agent.pubkey, { type: 'post', channel }) === null;
  const text = draft.fromModel && couldPost ? draft.text : '';
  // A draft may turn out to be a remark between steps, and quote their output, so it goes to the same people.
  const [{ owner }, { respondTo }] = [agent, accessOf(directory, agent)];
  const watched = { agent: agent.pubkey, channel, origin: turn.chain.origin, couldPost };
  const listed = (text !== '' && Array.isArray(respondTo) ? respondTo : []).filter(
    (pubkey) => pubkey !== owner && maySeeSteps(stepAccessOf(directory, pubkey, watched)),
  );
  return [
    ...(mayReadChannel(directory, owner, channel) ? [eventFor(owner, { tool, text: draft.text })] : []),
    ...listed.map((pubkey) => eventFor(pubkey, { tool: null, text })),
    eventFor(null, { tool: null, text: respondTo === 'anyone' ? text : '' }),
  ];
}

/** Skips a turn that has lost its claim or belongs to another host. The next heartbeat's reply tells the host. */
export async function publishActivity(node: RelayNode, host: string, turns: ActivityReport[]): Promise<void> {
  const events = await node.store.readAsRelay((tx) => turns.flatMap((turn) => activityEvents(tx, host, turn)));
  for (const placed of await node.schnorr.signEphemeral(events)) node.feed.publish(placed);
}
