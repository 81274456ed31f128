import type { Chain } from '../ledger/delivery.ts';
import type { NostrEvent } from '../protocol/event.ts';
import type { Definition } from '../protocol/workflow/definition.ts';
import type { Values } from '../protocol/workflow/values.ts';
import type { RunView } from '../protocol/workflows.ts';

/** One version of a workflow. Its author is the event's. */
interface Version {
  event: NostrEvent;
  definition: Definition;
  channel: string;
  /**
   * The id of its first version, which tells it from a deleted one of the same id. Its webhook's secret follows from
   * this and the relay's key, so the database holds no working one.
   */
  seed: string;
}

export interface Workflow extends Version {
  id: string;
  /** Off also when its author has lost its channel. */
  enabled: boolean;
  /** A schedule's next time. */
  dueAt: number | null;
  lastRun: RunView | null;
}

/** It keeps the version that it began with, which is also its proof to a host once the workflow has changed. */
export interface Run extends Version, Pick<RunView, 'id' | 'state' | 'trigger' | 'at' | 'error'> {
  workflow: string;
  /** The signed event that set it off. It is read from the log, so that deleting it leaves no copy here. */
  cause: { event: string; author: string } | null;
  /** What its asks inherit. */
  chain: Partial<Chain>;
  /** The values that no signed event holds. */
  values: Values;
  /** The index of its next step. */
  step: number;
  messages: string[];
  /** When it goes on or, once it has ended, is forgotten. */
  dueAt: number;
}

export const isUnderWay = ({ state }: Run): boolean => state === 'pending' || state === 'waiting';

/** Finds the workflows that one kind of event in one channel sets off. */
export const watching = (channel: string, on: Definition['trigger']['on']): string =>
  `${channel}:${on.replace('_', '-')}`;
