// Counts the tasks, checks, landings and rotations that really happened, and how many of them met a fault.
import { faultKinds } from '../fault-kinds.ts';
import type { Command, Decision, History, Span } from '../history.ts';
import { groupBy } from './group.ts';

export interface WorkCount {
  count: number;
  /** Those that were under way during a fault that could affect them. */
  metFault: number;
  /** Those of them in which the fault began. */
  interrupted: number;
  /** Those that a person had to try more than once. */
  repeated: number;
  /** Undefined if there were none. */
  longestMs: number | undefined;
}

export type WorkReport = Record<
  'tasks' | 'passed checks' | 'failed checks' | 'landings' | 'refused landings' | 'discards' | 'rotations',
  WorkCount
>;

interface Work extends Span {
  agent: string;
  isRepeated: boolean;
}

/** A check is a delivery, which is queued with its revision. For a failed check it includes the fix. */
function listChecks({ tasks, receipts }: History, status: 'passed' | 'failed'): Work[] {
  const traces = [...groupBy(receipts, ({ id, purpose }) => (purpose === 'result' ? id : null)).values()];
  return tasks.flatMap(({ agent, revisions }) =>
    revisions
      .filter(({ check }) => check === status)
      .map(({ at }) => {
        const trace = traces.find(([first]) => first?.to === agent && first.at >= at);
        return { agent, from: at, to: trace?.at(-1)?.at ?? at, isRepeated: false };
      }),
  );
}

export function countWork(history: History): WorkReport {
  const { tasks, rotations } = history;
  // Agents do not use the people's connections, and commands do not use a runtime.
  const count = (all: Work[], unaffectedBy: 'senders' | 'runtime'): WorkCount => {
    const faults = history.faults.filter(({ kind }) => faultKinds[kind].on !== unaffectedBy);
    const meets = ({ agent, from, to }: Work, edge: keyof Span): boolean =>
      faults.some((it) => it.agents.includes(agent) && it.from <= to && it[edge] >= from);
    return {
      count: all.length,
      metFault: all.filter((it) => meets(it, 'to')).length,
      interrupted: all.filter((it) => meets(it, 'from')).length,
      repeated: all.filter(({ isRepeated }) => isRepeated).length,
      longestMs: all.length > 0 ? Math.max(...all.map(({ from, to }) => to - from)) : undefined,
    };
  };
  const countCommands = (all: Command[], outcome: Command['outcome'] = 'done'): WorkCount =>
    count(
      all.filter((it) => it.outcome === outcome).map((it) => ({ ...it, isRepeated: it.errors.length > 0 })),
      'runtime',
    );
  const decisions = (type: Decision['type']): Decision[] =>
    tasks.flatMap(({ decision }) => (decision?.type === type ? decision : []));
  const withRevisions = tasks.filter(({ revisions }) => revisions.length > 0);
  return {
    tasks: count(
      withRevisions.map((it) => ({ ...it, isRepeated: it.jobs.length > 1 })),
      'senders',
    ),
    'passed checks': count(listChecks(history, 'passed'), 'senders'),
    'failed checks': count(listChecks(history, 'failed'), 'senders'),
    landings: countCommands(decisions('land')),
    'refused landings': countCommands(decisions('land'), 'refused'),
    discards: countCommands(decisions('discard')),
    rotations: countCommands(rotations),
  };
}
