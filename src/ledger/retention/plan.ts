// Decides what retention deletes of a group of threads. A dry run counts the same plans that a real run carries out.
import { isBad, isOpen } from '../../protocol/delivery.ts';
import { Kind } from '../../protocol/kinds.ts';
import type { KeepReason } from '../../protocol/retention.ts';
import type { Delivery } from '../delivery.ts';
import { awaitsOwner, countsForTask, type TaskBranch } from '../tasks.ts';
import type { Cutoffs } from './setting.ts';
import type { FileReference, StoredMessage, ThreadGroup, TurnOutline } from './threads.ts';

/** The least that is deleted in one write. */
export type Removal =
  | ({ type: 'steps' } & TurnOutline)
  | { type: 'files' | 'patches'; id: string; files: FileReference[] }
  | { type: 'task'; id: string }
  | ({ type: 'message' } & StoredMessage);

export interface Plan {
  group: ThreadGroup;
  /** In the order in which they are carried out. */
  removals: Removal[];
  /** Whether they leave nothing of the threads. */
  isWhole: boolean;
  /** Why something stays although it is old enough. */
  keptFor: KeepReason | null;
}

/** What is going on in the workspace. */
export interface OpenWork {
  /** The ids of the events that open deliveries, and workflows' active runs, need. */
  ofDeliveries: Set<string>;
  ofRuns: Set<string>;
  /** The last heartbeat of each paired host that is offline. */
  offlineSince: Map<string, number>;
  hostsOf(agent: string): string[];
}

const ALL_TIME = Number.POSITIVE_INFINITY;
const EVERYTHING: Cutoffs = { messages: ALL_TIME, files: ALL_TIME, steps: ALL_TIME, patches: ALL_TIME };

const hasOpenPullRequest = ({ outcome, pullRequest }: TaskBranch): boolean =>
  !outcome && ['opening', 'pushed', 'open'].includes(pullRequest?.state ?? 'closed');

/** A host neither sends nor cleans up the work of a task that the relay no longer has. */
function awaitsHost({ messages, branches }: ThreadGroup, { offlineSince, hostsOf }: OpenWork): boolean {
  const wentOffline = (host: string, from: number, to: number): boolean => {
    const lastBeat = offlineSince.get(host);
    return lastBeat !== undefined && from <= lastBeat && lastBeat <= to;
  };
  const mayHaveUnsentWork = ({ reached, state, to, createdAt, since }: Delivery): boolean =>
    reached && isBad(state) && hostsOf(to).some((host) => wentOffline(host, createdAt, since));
  // The branch's own host reports a landing, so it can miss only a discard.
  const hasMissedOutcome = ({ host, agents, outcome, createdAt }: TaskBranch): boolean =>
    outcome !== null &&
    ((outcome.type === 'discarded' && wentOffline(host, 0, outcome.at)) ||
      agents.flatMap(hostsOf).some((other) => other !== host && wentOffline(other, createdAt, outcome.at)));
  return messages.some(({ deliveries }) => deliveries.some(mayHaveUnsentWork)) || branches.some(hasMissedOutcome);
}

/** A mention that is only unseen is not work. Otherwise one absent person would keep every thread that names them. */
function findOpenWork(group: ThreadGroup, open: OpenWork): KeepReason | null {
  const { messages, tasks, branches, isDamaged } = group;
  const hasEventIn = (ids: Set<string>): boolean => messages.some(({ events }) => events.some(({ id }) => ids.has(id)));
  const isAwaited = messages.some(({ deliveries }) => deliveries.some((it) => isOpen(it.state) && countsForTask(it)));

  if (branches.some(hasOpenPullRequest)) return 'pull_request';
  if (branches.some(awaitsOwner)) return 'unlanded';
  if (isAwaited || tasks.some((task) => task.open.length > 0) || hasEventIn(open.ofDeliveries)) return 'delivery';
  if (hasEventIn(open.ofRuns)) return 'workflow';
  if (awaitsHost(group, open)) return 'host';
  return isDamaged ? 'damaged' : null;
}

/** Receipts do not count, since reading an old mention makes one. An agent's work shows in its task. */
const isIdleSince = ({ messages, tasks }: ThreadGroup, time: number): boolean =>
  tasks.every(({ updatedAt }) => updatedAt < time) &&
  messages.every(({ events }) => events.every(({ kind, storedAt }) => kind === Kind.receipt || storedAt < time));

function oldContents({ messages, branches, revisions, files, turns }: ThreadGroup, before: Cutoffs): Removal[] {
  const filesByHolder = new Map<string, FileReference[]>();
  for (const file of files) filesByHolder.set(file.holder, [...(filesByHolder.get(file.holder) ?? []), file]);
  const filesOf = (type: 'files' | 'patches', id: string): Removal[] => {
    const held = filesByHolder.get(id);
    return held ? [{ type, id, files: held }] : [];
  };
  // A branch that has not ended may be taken up again, even if it has no changes now.
  const endOf = (branch: string): number =>
    branches.find(({ id }) => id === branch)?.outcome?.at ?? Number.MAX_SAFE_INTEGER;
  return [
    ...turns.flatMap((turn): Removal[] => (turn.startedAt < before.steps ? [{ type: 'steps', ...turn }] : [])),
    ...revisions.flatMap(({ id, branch, at }) =>
      (branch === null ? at : endOf(branch)) < before.patches ? filesOf('patches', id) : [],
    ),
    ...messages
      .flatMap(({ events }) => events)
      .flatMap(({ id, storedAt }) => (storedAt < before.files ? filesOf('files', id) : [])),
  ];
}

/** Roots go last, so that the next run finds whatever a crash has left. */
function everythingIn(group: ThreadGroup): Removal[] {
  const messages = group.messages.toSorted((a, b) => Number(a.isRoot) - Number(b.isRoot) || a.storedAt - b.storedAt);
  return [
    ...oldContents(group, EVERYTHING),
    ...group.tasks.map(({ id }): Removal => ({ type: 'task', id })),
    ...messages.map((message): Removal => ({ type: 'message', ...message })),
  ];
}

export function planRemovals(group: ThreadGroup, before: Cutoffs, open: OpenWork): Plan {
  const hasOldThread = group.messages.some(({ isRoot, storedAt }) => isRoot && storedAt < before.messages);
  const isWhole = hasOldThread && isIdleSince(group, before.messages);
  const removals = isWhole ? everythingIn(group) : oldContents(group, before);
  const work = findOpenWork(group, open);
  if (work) return { group, removals: [], isWhole: false, keptFor: hasOldThread || removals.length > 0 ? work : null };
  return { group, removals, isWhole, keptFor: hasOldThread && !isWhole ? 'recent' : null };
}
