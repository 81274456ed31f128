// The records that are stored next to the log, and the columns that index them.

import type { Budget } from '../ledger/budget.ts';
import type { Delivery, Place } from '../ledger/delivery.ts';
import type { History } from '../ledger/history.ts';
import type { Lease } from '../ledger/presence.ts';
import { nextDueAt, type Reminder } from '../ledger/reminders.ts';
import type { Retention } from '../ledger/retention/setting.ts';
import type { SeenTasks } from '../ledger/seen-tasks.ts';
import { isStuck } from '../ledger/stuck.ts';
import { finishedStateOf, type Revision, type Task, type TaskBranch } from '../ledger/tasks.ts';
import type { Action } from '../protocol/control.ts';
import { isOpen } from '../protocol/delivery.ts';
import type { Channel, Identity } from '../protocol/directory.ts';
import type { NostrEvent } from '../protocol/event.ts';
import type { FileLeaseView } from '../protocol/file-leases.ts';
import type { TokenUse } from '../protocol/tokens.ts';
import { toMicroUsd } from '../protocol/usage.ts';
import type { DamagedRecord } from './damage/damaged-record.ts';
import type { MessageFile, StoredFile, Upload } from './file-records.ts';
import { type Link, linkDueAt } from './link-records.ts';
import type { AllowedOrigin, Notifier, QueuedNotification } from './notifier-records.ts';
import type { RowSource } from './rows.ts';
import type { Schema } from './schema.ts';
import type { CountedTurn } from './usage-queries.ts';
import { isActiveRun, type Run, triggerKey, type Workflow } from './workflow-records.ts';

/** A control command on its way to a host. Its id is the event's. */
export interface Command {
  id: string;
  seq: number;
  event: NostrEvent;
  /** An agent or a host. */
  target: string;
  /** The target's owner. Hosts look up their commands by owner. */
  owner: string;
  action: Action;
  state: 'pending' | 'done' | 'failed';
  error: string | null;
  result: string | null;
  /** When the record is deleted. It must not stay, because a result may contain logs. */
  keptUntil: number;
}

/** When agents last gave one agent one command. */
export interface Throttle {
  id: string;
  uses: number[];
  /** Where there are too many uses to list: how many since the one in `uses`. */
  count?: number;
}

/** How far one person has read in one channel or thread. */
export interface ReadPosition {
  id: string;
  seq: number;
}

/** Names one agent's work in one thread. */
export const sessionKey = (agent: string, { thread }: Pick<Place, 'thread'>): string => `${agent}:${thread}`;

/** The last `!rotate` for one agent in one thread, by its `sessionKey`. */
export interface Rotation {
  id: string;
  seq: number;
}

/**
 * A refused answer, by its delivery's id. An outside agent's signed event is stored too, because nobody else can sign
 * it.
 */
export interface KeptAnswer {
  id: string;
  text: string;
  event: NostrEvent | null;
}

/** The agent that last answered in a thread, or in a Solo chat. Under its own key: the workflows that it last worked for. */
export interface LastAnswer {
  id: string;
  agent: string;
  /** The workflows that the answer follows from. */
  workflows?: string[];
  /** Only under an agent's key: when its work for each workflow ended. */
  workflowsEndedAt?: Record<string, number>;
}

/** `holder` is a key. */
export interface FileLease extends FileLeaseView {
  id: string;
}

/** `id` is the agent's key. */
export interface LastError {
  id: string;
  at: number;
  text: string;
  /** The delivery whose answer was refused, if that is the error. */
  delivery?: string;
}

/** A declined ask that the agent's owner has dismissed, by the ask's id. If it is declined again, it is shown again. */
export interface Dismissal {
  id: string;
  revision: number;
}

/** Marks a log that was restored from a backup of another log. `id` is the new log's id. */
export interface Restoration {
  id: string;
  from: { log: string; seq: number };
  /** Whether a relay has stopped the work that was in progress when the backup was taken. */
  applied: boolean;
  /** Goes into bearer tokens' signatures, so that the relay's key alone cannot make one. */
  secret?: string;
}

export interface RecordTable<Row, Column extends string = never> extends RowSource<Row, Column> {
  name: Exclude<
    keyof Schema,
    'log_head' | 'event' | 'event_tag' | 'event_search' | 'file_chunk' | 'step_turn' | 'step' | 'audit_entry'
  >;
}

const byId = <Row extends { id: string }>(name: RecordTable<Row>['name']): RecordTable<Row> => ({
  name,
  key: (row) => row.id,
  columns: () => ({}),
  lookups: [],
});

const indexed = <Row extends { id: string }, Column extends string>(
  name: RecordTable<Row>['name'],
  columns: (row: Row) => Record<Column, string | number | null>,
  lookups: NoInfer<Column>[],
): RecordTable<Row, Column> => ({ name, key: (row) => row.id, columns, lookups });

/** Enough of a key that nobody can make another that begins alike. */
export const RECIPIENT_DIGITS = 24;

/** The index values for a recipient's open deliveries in one thread, and in one channel. */
export const recipientThreadKey = (recipient: string, { thread }: Pick<Place, 'thread'>): string =>
  `${recipient.slice(0, RECIPIENT_DIGITS)}:${thread}`;
export const recipientChannelKey = (recipient: string, { channel }: Pick<Place, 'channel'>): string =>
  `${recipient.slice(0, RECIPIENT_DIGITS)}:${channel}`;

/** The starts of the first keys, because PostgreSQL refuses an index entry of more than 2,700 bytes. */
export const agentsColumn = (agents: string[]): string =>
  agents
    .slice(0, 150)
    .map((pubkey) => pubkey.slice(0, 12))
    .join(' ');

export const identities: RecordTable<Identity> = {
  name: 'identity',
  key: (row) => row.pubkey,
  columns: () => ({}),
  lookups: [],
};
export const channels = byId<Channel>('channel');

export const recordTables = {
  deliveries: indexed(
    'delivery',
    (delivery: Delivery) => {
      const { seq, state, reason, message, cause, from, to, purpose, channel, claim, hold, chain } = delivery;
      return {
        seq,
        state,
        reason,
        message,
        cause,
        sender: purpose === 'result' ? null : from,
        open_to: isOpen(state) ? to : null,
        open_at: isOpen(state) ? recipientThreadKey(to, delivery) : null,
        open_in: isOpen(state) ? recipientChannelKey(to, delivery) : null,
        question_to: isOpen(state) && delivery.awaited && delivery.recipientType === 'person' ? to : null,
        asked_in: purpose === 'ask' && isOpen(state) && delivery.recipientType !== 'person' ? channel : null,
        holder: state === 'working' ? (claim?.holder ?? null) : null,
        working_for: state === 'working' ? to : null,
        held_for: hold === 'budget' ? chain.budget : null,
        stuck_origin: isOpen(state) && isStuck(delivery) ? chain.origin : null,
        declined_by: reason === 'not_allowed' ? to : null,
        left_by: reason === 'left' && delivery.recipientType === 'chat' ? to : null,
        // A host's clock has fractions of a millisecond, which PostgreSQL's integer columns refuse.
        due_at: delivery.next && Math.ceil(delivery.next.at),
        due_for: delivery.next?.what ?? null,
        escalated_at: delivery.escalatedAt,
      };
    },
    ['message', 'cause', 'open_to', 'open_at', 'open_in', 'asked_in', 'holder', 'working_for', 'held_for', 'left_by'],
  ),
  leases: indexed('lease', ({ live }: Lease) => ({ state: live ? 'live' : 'lapsed' }), ['state']),
  commands: indexed(
    'command',
    ({ state, owner, keptUntil }: Command) => ({
      pending_for: state === 'pending' ? owner : null,
      kept_until: keptUntil,
    }),
    ['pending_for'],
  ),
  links: indexed(
    'link',
    (link: Link) => {
      const isUsable = link.usesLeft !== 0 && !link.hasExpired;
      return {
        state: isUsable ? 'open' : null,
        open_by: isUsable ? link.by : null,
        due_at: Math.ceil(linkDueAt(link)),
      };
    },
    ['state', 'open_by'],
  ),
  notifiers: indexed('notifier', ({ person }: Notifier) => ({ person }), ['person']),
  allowedOrigins: indexed('allowed_origin', (_: AllowedOrigin) => ({ state: 'allowed' }), ['state']),
  notifications: indexed(
    'notification',
    ({ topic, notifier, state, dueAt }: QueuedNotification) => ({
      topic,
      waiting_for: state === 'sent' ? null : notifier,
      due_at: dueAt,
    }),
    ['topic', 'waiting_for'],
  ),
  workflows: indexed(
    'workflow',
    ({ enabled, channel, definition, dueAt, event, lastRun }: Workflow) => ({
      state: 'saved',
      watches: enabled ? triggerKey(channel, definition.trigger.on) : null,
      failing_for: lastRun?.state === 'failed' ? event.pubkey : null,
      due_at: dueAt,
      outline: JSON.stringify([channel, event.pubkey, definition.name]),
    }),
    ['state', 'watches'],
  ),
  runs: indexed(
    'run',
    (run: Run) => ({
      seed: run.seed,
      began_at: run.at,
      under_way_in: isActiveRun(run) ? run.workflow : null,
      due_at: run.dueAt,
    }),
    ['under_way_in'],
  ),
  fileLeases: indexed('file_lease', (_: FileLease) => ({ state: 'held' }), ['state']),
  files: indexed('file', ({ sha256, checkAt }: StoredFile) => ({ sha256, check_at: checkAt }), ['sha256']),
  uploads: indexed('upload', ({ file, by }: Upload) => ({ file, uploader: by }), ['file', 'uploader']),
  messageFiles: indexed('message_file', ({ file, message, channel }: MessageFile) => ({ file, message, channel }), [
    'file',
    'message',
  ]),
  tasks: indexed(
    'task',
    (task: Task) => {
      const { channel, by, agents, open, reviewers, updatedAt } = task;
      const isFinished = open.length + reviewers.length === 0;
      return {
        channel,
        is_open: isFinished ? 0 : 1,
        review_in: open.length === 0 && reviewers.length > 0 ? channel : null,
        updated_at: Math.ceil(updatedAt),
        asked_by: by,
        finished_as: isFinished ? finishedStateOf(task) : null,
        agents: agentsColumn(agents),
      };
    },
    [],
  ),
  taskBranches: indexed(
    'task_branch',
    ({ task, owner, outcome }: TaskBranch) => ({ task, owner, landed_as: outcome?.commit ?? null }),
    ['task', 'owner'],
  ),
  revisions: indexed('revision', ({ task }: Revision) => ({ task }), ['task']),
  reminders: indexed(
    'reminder',
    (reminder: Reminder) => ({ state: nextDueAt(reminder) === null ? null : 'pending', due_at: nextDueAt(reminder) }),
    ['state'],
  ),
  countedTurns: indexed(
    'turn_usage',
    ({ agent, owner, person, byToken, task, at, tokens, costUsd }: CountedTurn) => ({
      ...{ agent, owner, person, task, tokens },
      by_token: byToken ?? null,
      counted_at: at,
      micro_usd: costUsd && toMicroUsd(costUsd),
    }),
    [],
  ),
  damagedRecords: indexed('damaged_record', ({ foundAt }: DamagedRecord) => ({ found_at: foundAt }), []),
  budgets: byId<Budget>('budget'),
  keptAnswers: byId<KeptAnswer>('kept_answer'),
  lastAnswers: byId<LastAnswer>('last_answer'),
  throttles: byId<Throttle>('throttle'),
  readPositions: byId<ReadPosition>('read_position'),
  seenTasks: byId<SeenTasks>('seen_tasks'),
  rotations: byId<Rotation>('rotation'),
  restorations: byId<Restoration>('restoration'),
  lastErrors: byId<LastError>('last_error'),
  histories: byId<History>('history'),
  dismissals: byId<Dismissal>('dismissal'),
  tokenUses: byId<TokenUse>('token_use'),
  retention: byId<Retention>('retention'),
};
