// The steps that write. The relay signs, but the gate judges the workflow's author, as they stand now.
import { type Addressed, bystanders } from '../../../policy/recipients.ts';
import type { Member } from '../../../protocol/directory.ts';
import { WilcoError } from '../../../protocol/errors.ts';
import type { Tag } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { limits } from '../../../protocol/limits.ts';
import { threadTags } from '../../../protocol/message-tags.ts';
import type { Step } from '../../../protocol/workflow/definition.ts';
import { render, type Values, withoutValues } from '../../../protocol/workflow/values.ts';
import { bylineTags } from '../../../protocol/workflows.ts';
import type { Entry } from '../../../store/log-entry.ts';
import type { Run } from '../../../store/workflow-records.ts';
import { addressOfMessage } from '../deliveries/create.ts';
import { describeChannel, report } from '../channels/changes.ts';
import type { Desk } from '../../core/transaction.ts';
import { reactionAddress } from '../messages/reactions.ts';
import { sayInThread } from '../deliveries/notices.ts';
import { findChannel } from '../../core/lookup.ts';
import { checkSize } from '../../core/size-limits.ts';
import { personBehind } from './runs.ts';

type Action<Name> = Extract<Step, { action: Name }>;

export interface Scene {
  desk: Desk;
  run: Run;
  values: Values;
  /** The message that set the run off, or that was reacted to. */
  subject: Entry | undefined;
}

const bylineOf = ({ id: run, workflow, event, definition }: Run, { id: step }: Step): Tag[] =>
  bylineTags({ author: event.pubkey, workflow, name: definition.name, run, step });

/** A run's error is for all the channel to read, and the look-up's own may suggest one of the author's private ones. */
function channelNamed({ directory }: Desk, author: Member, typed: string): string {
  try {
    return findChannel(directory, author.pubkey, typed).id;
  } catch (cause) {
    if (!(cause instanceof WilcoError)) throw cause;
    const why = cause.code === 'not_found' ? 'no channel' : 'more than one channel';
    throw new WilcoError(cause.code, `${author.name} can read ${why} "${typed}"`, { cause });
  }
}

/** Where a step posts, and whom it asks. It throws if its author may not post there. */
export function addressOfStep(
  desk: Desk,
  author: Member,
  home: string,
  step: Action<'send_message'>,
): { channel: string; recipients: Member[] } & Addressed {
  const channel = step.channel === undefined ? home : channelNamed(desk, author, step.channel);
  desk.allow(author.pubkey, { type: 'post', channel });
  const place = { channel, thread: '', parent: undefined };
  const content = step.notify ? withoutValues(step.text) : '';
  const addressed = addressOfMessage(desk, author, place, { content, tags: [['aside']] });
  // In a DM too, an agent is asked only by name: its host looks for that name in what the author signed.
  const people = addressed.unmentioned.filter(({ type }) => type === 'person' && step.notify);
  return { ...addressed, channel, recipients: [...addressed.mentioned, ...people] };
}

/** Its asks need the say of the author and of whoever set it off, and so does all that follows from them. */
function ask({ desk, run }: Scene, message: Entry, recipients: Member[]): void {
  const { event, channel, thread, seq } = message;
  const from = run.event.pubkey;
  const by = run.cause?.author ?? from;
  const parties = [...new Set([...(run.chain.parties ?? []), from, by])];
  const place = { message: event.id, event: event.id, channel: channel ?? '', thread: thread ?? event.id, seq };
  const onBehalf = { by: desk.ledger.books.isAgent(by) ? by : from, chain: { ...run.chain, parties } };
  const common = {
    ...place,
    from,
    person: personBehind(desk, from),
    onBehalf,
    cause: undefined,
    within: null,
    question: false,
  };
  const asked = recipients.map(({ pubkey }) => pubkey);
  for (const to of asked) desk.ledger.deliver({ ...common, to });
  for (const { pubkey: to } of bystanders(desk.directory, desk.channel(place.channel), [from, ...asked]))
    desk.ledger.deliver({ ...common, to }, 'fyi');
}

export function sendMessage(scene: Scene, step: Action<'send_message'>): string {
  const { desk, run, values, subject } = scene;
  const { channel, recipients, mentioned, warnings } = addressOfStep(
    desk,
    desk.member(run.event.pubkey),
    run.channel,
    step,
  );
  const root = step.reply_in_thread ? subject?.thread : undefined;
  const parent = root && subject && subject.depth < limits.threadDepth ? subject : undefined;
  const tags = [
    ...bylineOf(run, step),
    ['h', channel],
    ...(root ? threadTags({ root, parent: parent?.event.id ?? root }) : []),
    ...recipients.map(({ pubkey }) => ['p', pubkey]),
    ...mentioned.map(({ pubkey }) => ['buzz:workflow-mention', pubkey]),
  ];
  const event = desk.unsigned({ kind: Kind.message, tags, content: render(step.text, values) });
  checkSize(event);
  const place = { channel, thread: root ?? event.id };
  const message = desk.facts.append({ event, ...place, depth: root ? (parent?.depth ?? 0) + 1 : 0 });
  desk.facts.index(message.seq, event.content);
  ask(scene, message, recipients);
  // Every name in a file is meant, and no host carries a workflow's ask elsewhere.
  if (warnings.length > 0) sayInThread(desk, place, { code: 'unreached', text: warnings.join(' '), tags: [] });
  return event.id;
}

/** Like every step, it has passed the gate as a post in its workflow's channel. */
export function addReaction({ desk, run, subject }: Scene, step: Action<'add_reaction'>): void {
  const { channel, event } = run;
  // A run by hand has no message, and should still get to the steps after this one.
  if (!subject) return;
  const target = subject.event.id;
  const address = reactionAddress(event.pubkey, target, step.emoji);
  if (desk.facts.events.where('address', address).length > 0) return;
  const tags = [...bylineOf(run, step), ['h', channel], ['e', target]];
  desk.facts.append({
    event: desk.unsigned({ kind: Kind.reaction, tags, content: step.emoji }),
    channel,
    target,
    address,
  });
}

export function setTopic({ desk, run, values }: Scene, step: Action<'set_channel_topic'>): void {
  const actor = run.event.pubkey;
  desk.allow(actor, { type: 'editChannel', channel: run.channel, fields: ['topic'], makesPrivate: false });
  const topic = render(step.topic, values).replace(/\s+/g, ' ').trim();
  checkSize({ content: '', tags: [['topic', topic]] });
  const channel = desk.channel(run.channel);
  if (channel.topic === topic) return;
  describeChannel(desk, { ...channel, topic });
  report(desk, channel.id, { type: 'topic_changed', actor, topic });
}
