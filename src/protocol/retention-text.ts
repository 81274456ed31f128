// What the CLI, the web app and the audit trail say about retention.
import { formatSize } from './files.ts';
import {
  type Ages,
  type DryRun,
  type KeepReason,
  keepReasons,
  type PauseReason,
  type RetentionKind,
  retentionKinds,
  retentionLimits,
  type Space,
  type Tally,
} from './retention.ts';

const counted = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

/** A thread takes its files, steps and patches with it, whatever their own ages. */
export function describeAge(days: Ages, kind: RetentionKind): string {
  const { [kind]: own, messages } = days;
  if (own === null) return messages === null ? 'for ever' : 'as long as their thread';
  return messages !== null && messages < own ? `as long as their thread, up to ${own} days` : `for ${own} days`;
}

export const WHAT_IS_DELETED: Record<RetentionKind, string> = {
  messages: 'whole threads, from their last activity',
  files: 'attachments, from when they were sent',
  steps: "agents' plans, commands and output",
  patches: "diffs and checks' output, from when they landed or were discarded",
};

export const describeAgeChanges = (from: Ages, to: Ages): string =>
  retentionKinds.flatMap((kind) => (from[kind] === to[kind] ? [] : `${kind} ${describeAge(to, kind)}`)).join(', ');

export const PAUSE_TEXT: Record<PauseReason, string> = {
  clock: `Retention is paused, because the relay's clock has moved more than ${retentionLimits.clockJumpDays} days since it last ran.`,
  restore: 'Retention is paused, because the workspace was restored from a backup.',
};

const KEPT_BECAUSE: Record<KeepReason, string> = {
  delivery: 'with an open ask or question',
  unlanded: 'with changes that have not landed',
  pull_request: 'with an open pull request',
  workflow: 'with a workflow that is still running',
  host: 'with work that an offline host has yet to send or clean up',
  damaged: 'with a damaged record',
  recent: 'with recent activity',
};

/** A line for each kind of which something is deleted. */
export function describeDeleted(tally: Tally): string[] {
  const { messages, files, steps, patches, threads, unseenMentions } = tally;
  const unseen = unseenMentions > 0 ? `, with ${counted(unseenMentions, 'unseen mention')}` : '';
  const names: Record<RetentionKind, string> = {
    messages: `${counted(messages.count, 'message')} in ${counted(threads, 'thread')}${unseen}`,
    files: counted(files.count, 'file'),
    steps: `the steps of ${counted(steps.count, 'turn')}`,
    patches: `the patches of ${counted(patches.count, 'revision')}`,
  };
  return retentionKinds.flatMap((kind) =>
    tally[kind].count > 0 ? `${names[kind]} (${formatSize(tally[kind].bytes)})` : [],
  );
}

export const describeKept = ({ kept }: DryRun): string[] =>
  keepReasons.flatMap((reason) => (kept[reason] ? `${counted(kept[reason], 'thread')} ${KEPT_BECAUSE[reason]}` : []));

export function describeSpace({ engine, bytes, shrinks }: Space): string {
  const size = `The database takes ${formatSize(bytes)}`;
  if (shrinks) return `${size}, and shrinks as things are deleted.`;
  if (engine === 'postgres') return `${size}. PostgreSQL reuses the space of what is deleted, but seldom shrinks.`;
  return `${size}, and cannot shrink until the relay starts with twice that much free on its disk.`;
}
