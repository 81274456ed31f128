// Goes through the workspace, and plans what to delete. It changes nothing.
import type { Delivery } from '../../../ledger/delivery.ts';
import { type OpenWork, type Plan, planRemovals } from '../../../ledger/retention/plan.ts';
import { cutoffsOf } from '../../../ledger/retention/setting.ts';
import type { Ages } from '../../../protocol/retention.ts';
import { readByline } from '../../../protocol/workflows.ts';
import type { GatedStore } from '../../core/gated-store.ts';
import { allLeases, liveLeases } from '../../core/ledger-store.ts';
import type { Transaction } from '../../core/transaction.ts';

export interface PlannedPage {
  plans: Plan[];
  /** The plans take account of the log up to this sequence number. */
  head: number;
}

function eventsOfActiveRuns({ data }: Transaction): Set<string> {
  const runs = data.workflows.where('state', 'saved').flatMap(({ id }) => data.runs.where('under_way_in', id));
  return new Set(
    runs.flatMap(({ cause, chain, messages }) => [cause?.event ?? [], chain.event ?? [], messages].flat()),
  );
}

function findOfflineHosts({ data, directory }: Transaction): Map<string, number> {
  const lastBeats = new Map<string, number>();
  const leases = allLeases(data).toSorted((a, b) => a.beatAt - b.beatAt);
  for (const { host, beatAt } of leases) if (host && directory.admitted(host)) lastBeats.set(host, beatAt);
  for (const { host } of liveLeases(data)) if (host) lastBeats.delete(host);
  return lastBeats;
}

/**
 * A host refuses a turn unless it is shown the event that began the chain and, for a workflow's ask, the event that
 * triggered the run. Either may be in any thread.
 */
function proofsOf({ data, relay }: Transaction, { message, chain }: Delivery): string[] {
  const entry = chain.workflows?.length ? data.events.get(message) : undefined;
  const byline = entry && readByline(entry.event, relay);
  const trigger = byline && data.runs.get(byline.run)?.cause?.event;
  return trigger ? [chain.event, trigger] : [chain.event];
}

async function loadOpenWork(store: GatedStore): Promise<OpenWork> {
  const pending = await store.queryAsRelay().deliveries.pending();
  return store.readAsRelay((tx) => {
    const stillRunning = liveLeases(tx.data).flatMap(({ closedTurns }) => closedTurns.map(({ thread }) => thread));
    const { directory } = tx;
    return {
      ofDeliveries: new Set([...pending.flatMap((delivery) => proofsOf(tx, delivery)), ...stillRunning]),
      ofRuns: eventsOfActiveRuns(tx),
      offlineSince: findOfflineHosts(tx),
      hostsOf: (agent) => directory.agent(agent)?.hosts ?? [],
    };
  });
}

/** Plans for each thread once. A page takes little time, and may be empty. */
export async function* scanThreads(store: GatedStore, days: Ages, now: number): AsyncGenerator<PlannedPage> {
  const { retention } = store.queryAsRelay();
  const cutoffs = cutoffsOf(days, now);
  const planned = new Set<string>();
  for await (const candidates of retention.candidates(cutoffs, now)) {
    const { seq: head } = store.head;
    const groups = await retention.groupsOf(candidates.filter((thread) => !planned.has(thread)));
    for (const thread of groups.flatMap(({ threads }) => threads)) planned.add(thread);
    const open = groups.length > 0 && (await loadOpenWork(store));
    yield { head, plans: open ? groups.map((group) => planRemovals(group, cutoffs, open)) : [] };
  }
}
