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
  /** The id of the workflow's first version, which distinguishes it from a deleted workflow with the same id. */
  seed: string;
}

export interface Workflow extends Version {
  id: string;
  /**
   * The webhook's secret is derived from this and the relay's key, so the database contains no working secret. If it is
   * not set, `seed` takes its place.
   */
  secretSeed?: string;
  /** Also false when the author has lost access to the channel. */
  enabled: boolean;
  /** When a schedule runs next. */
  dueAt: number | null;
  lastRun: RunView | null;
}

/** Enough to find a workflow, and to say who may see it, without loading its file. */
export interface WorkflowOutline {
  id: string;
  channel: string;
  /** The key that signed it. */
  key: string;
  name: string;
}

/** A run keeps the version that it started with. That version is also its proof to a host if the workflow changes. */
export interface Run extends Version, Pick<RunView, 'id' | 'state' | 'trigger' | 'at' | 'error'> {
  workflow: string;
  /** The signed event that triggered the run. It is read from the log, so that deleting it leaves no copy here. */
  cause: { event: string; author: string } | null;
  /** What its asks inherit. */
  chain: Partial<Chain>;
  /** The values that come from no signed event. */
  values: Values;
  /** Set if the trigger's filter was too costly to be evaluated while its event waited. */
  awaitsFilter?: true;
  /** The index of its next step. */
  step: number;
  messages: string[];
  /** When the run continues or, once it has ended, when it is deleted. */
  dueAt: number;
}

export const isActiveRun = ({ state }: Run): boolean => state === 'pending' || state === 'waiting';

/** The index value for the workflows that one kind of event in one channel triggers. */
export const triggerKey = (channel: string, on: Definition['trigger']['on']): string =>
  `${channel}:${on.replace('_', '-')}`;
