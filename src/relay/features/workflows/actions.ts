// The workflow steps that write. The relay signs their events, but the gate checks the author's current rights.

import { fyiRecipients, type Recipients } from '../../../policy/recipients.ts';
import { withResetKeyOf } from '../../../policy/reset-keys.ts';
import { personBehind } from '../../../policy/workflows.ts';
import type { Member } from '../../../protocol/directory.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { Tag } from '../../../protocol/event.ts';
import { type ExternalSource, externalSourceOfWorkflow, externalTags } from '../../../protocol/external.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { threadTags } from '../../../protocol/message-tags.ts';
import type { Step } from '../../../protocol/workflow/definition.ts';
import { type Values, withoutValues } from '../../../protocol/workflow/values.ts';
import { bylineTags } from '../../../protocol/workflows.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import type { Run } from '../../../store/workflow-records.ts';
import { findChannel } from '../../core/lookup.ts';
import { claimReactionAddress } from '../../core/reaction-address.ts';
import { checkSize } from '../../core/size-limits.ts';
import type { Transaction } from '../../core/transaction.ts';
import { logChannelChange, saveChannel } from '../channels/changes.ts';
import { recipientsOfMessage } from '../deliveries/create.ts';
import { postThreadNotice } from '../deliveries/notices.ts';
import { workflowAuthor } from './author.ts';

type Action<Name> = Extract<Step, { action: Name }>;

export interface RunContext {
  tx: Transaction;
  run: Run;
  values: Values;
  /** The message that triggered the run, or that was reacted to. */
  subject: LogEntry | undefined;
}

const externalSourceOfRun = ({ chain, definition }: Run): ExternalSource | undefined =>
  chain.external ?? externalSourceOfWorkflow(definition);

const bylineOf = ({ id: run, workflow, event, definition }: Run, { id: step }: Step): Tag[] =>
  bylineTags({ author: event.pubkey, workflow, name: definition.name, run, step });

/**
 * The whole channel can read a run's error, so this replaces the look-up's error, which may suggest one of the author's
 * private channels.
 */
function findStepChannel({ directory }: Transaction, author: Member, typed: string): string {
  try {
    return findChannel(directory, author.pubkey, typed).id;
  } catch (cause) {
    if (!(cause instanceof WilcoError)) throw cause;
    const howMany = cause.code === 'not_found' ? 'no channel' : 'more than one channel';
    throw new WilcoError(cause.code, `${author.name} can read ${howMany} named "${typed}"`, { cause });
  }
}

/** Where a step posts, and whom it asks. Throws if the workflow's author may not post there. */
export function recipientsOfStep(
  tx: Transaction,
  author: Member,
  defaultChannel: string,
  step: Action<'send_message'>,
): { channel: string; recipients: Member[] } & Recipients {
  const channel = step.channel === undefined ? defaultChannel : findStepChannel(tx, author, step.channel);
  tx.authorize(author.pubkey, { type: 'post', channel });
  const place = { channel, thread: '', parent: undefined };
  const content = step.notify ? withoutValues(step.text) : '';
  const addressed = recipientsOfMessage(tx, author, place, { content, tags: [['aside']] });
  // Even in a DM, an agent is asked only by name, because its host looks for that name in what the author signed.
  const people = addressed.unmentioned.filter(({ type }) => type === 'person' && step.notify);
  return { ...addressed, channel, recipients: [...addressed.mentioned, ...people] };
}

/**
 * Creates the message's asks. An agent accepts them, and any asks that follow from them, only if it accepts both the
 * workflow's author and whoever triggered the run.
 */
function createAsks({ tx, run }: RunContext, message: LogEntry & { channel: string }, recipients: Member[]): void {
  const { event, channel, thread, seq } = message;
  const from = workflowAuthor(tx, run);
  const by = run.cause?.author ?? from;
  const parties = [...new Set([...(run.chain.parties ?? []), from, by])];
  const place = { message: event.id, event: event.id, channel, thread: thread ?? event.id, seq };
  const workflows = [...(run.chain.workflows ?? []), run.workflow];
  const resetKeys = withResetKeyOf(tx.directory, run.event.pubkey, run.chain.resetKeys);
  const onBehalf = {
    by: tx.ledger.store.isAgent(by) ? by : from,
    chain: { ...run.chain, parties, resetKeys, workflows, external: externalSourceOfRun(run) },
  };
  const common = {
    ...place,
    from,
    person: personBehind(tx.directory, from),
    onBehalf,
    cause: undefined,
    within: null,
    question: false,
  };
  const asked = recipients.map(({ pubkey }) => pubkey);
  for (const to of asked) tx.ledger.deliver({ ...common, to });
  for (const { pubkey: to } of fyiRecipients(tx.directory, tx.channel(place.channel), [from, ...asked]))
    tx.ledger.deliver({ ...common, to }, 'fyi');
}

export function sendMessage(context: RunContext, step: Action<'send_message'>, content: string): string {
  const { tx, run, subject } = context;
  const { channel, recipients, mentioned, warnings } = recipientsOfStep(
    tx,
    tx.member(workflowAuthor(tx, run)),
    run.channel,
    step,
  );
  const root = step.reply_in_thread ? subject?.thread : undefined;
  const parent = root && subject && subject.depth < limits.threadDepth ? subject : undefined;
  const tags = [
    ...bylineOf(run, step),
    ...externalTags(externalSourceOfRun(run)),
    ['h', channel],
    ...(root ? threadTags({ root, parent: parent?.event.id ?? root }) : []),
    ...recipients.map(({ pubkey }) => ['p', pubkey]),
    ...mentioned.map(({ pubkey }) => ['buzz:workflow-mention', pubkey]),
  ];
  const event = tx.unsignedEvent({ kind: Kind.message, tags, content });
  checkSize(event);
  const place = { channel, thread: root ?? event.id };
  const message = tx.data.append({ event, ...place, depth: root ? (parent?.depth ?? 0) + 1 : 0 });
  tx.data.index(message.seq, event.content);
  createAsks(context, { ...message, channel }, recipients);
  // Every mention in a workflow is deliberate, and no host moves a workflow's ask elsewhere, so every warning is
  // posted.
  if (warnings.length > 0) postThreadNotice(tx, place, { code: 'unreached', text: warnings.join(' '), tags: [] });
  return event.id;
}

/** Like every step, this has already passed the gate as a post in the workflow's channel. */
export function addReaction({ tx, run, subject }: RunContext, step: Action<'add_reaction'>): void {
  const { channel } = run;
  // A manual run has no message to react to, but should still go on to its later steps.
  if (!subject) return;
  const target = subject.event.id;
  const address = claimReactionAddress(tx, workflowAuthor(tx, run), target, step.emoji);
  if (address === null) return;
  const tags = [...bylineOf(run, step), ['h', channel], ['e', target]];
  tx.data.append({
    event: tx.unsignedEvent({ kind: Kind.reaction, tags, content: step.emoji }),
    channel,
    target,
    address,
  });
}

export function setTopic({ tx, run }: RunContext, text: string): void {
  const actor = workflowAuthor(tx, run);
  tx.authorize(actor, { type: 'editChannel', channel: run.channel, fields: ['topic'], makesPrivate: false });
  const topic = text.replace(/\s+/g, ' ').trim();
  checkSize({ content: '', tags: [['topic', topic]] });
  const channel = tx.channel(run.channel);
  if (channel.topic === topic) return;
  saveChannel(tx, { ...channel, topic });
  logChannelChange(tx, channel.id, { type: 'topic_changed', actor, topic });
}
