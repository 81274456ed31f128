// Edits and deletions.

import { inheritedCause } from '../../../ledger/inference.ts';
import { effectOfEdit } from '../../../ledger/steering.ts';
import { notYours } from '../../../policy/channel-rules.ts';
import type { Member } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { digest, tagValue, tagValues } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { parseMentions } from '../../../protocol/mentions.ts';
import { readMarks } from '../../../protocol/message-tags.ts';
import { authorOf } from '../../../protocol/workflows.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import { searchText } from '../../../store/search-text.ts';
import {
  channelOf,
  type IncomingEvent,
  type KindHandler,
  type KindHandlers,
  visibleEntry,
} from '../../core/handler.ts';
import type { Transaction } from '../../core/transaction.ts';
import { logChannelChange } from '../channels/changes.ts';
import { createDeliveries, recipientsOfMessage } from '../deliveries/create.ts';
import { detachFiles } from '../files/attachments.ts';
import { noteDeletion } from '../workflows/runner.ts';

/** Calls off the asks that an edit unsays before work on them began, and brings back those that it says again. */
function followMentions(tx: Transaction, { event, seq }: LogEntry, mentioned: Member[], editor: string): void {
  const { words } = parseMentions(event.content);
  for (const ask of tx.data.deliveries.where('message', event.id).filter(({ purpose }) => purpose === 'ask')) {
    const effect = effectOfEdit(ask, {
      before: ask.seq > seq || words.includes(tx.directory.nameOf(ask.to)),
      after: mentioned.some(({ pubkey }) => pubkey === ask.to),
    });
    if (effect === 'reopen') tx.ledger.reopen(ask, editor);
    if (effect === 'cancel') tx.ledger.cancel(ask.id, 'unmentioned');
  }
}

const edit: KindHandler = (write) => {
  const { tx, event, saveEvent } = write;
  const channel = channelOf(event);
  const target = visibleEntry(write, tagValue(event, 'e'));
  // Without a target the gate still speaks first, so that a stranger learns nothing.
  const author = target?.event.kind === Kind.message && target.channel === channel ? target.event.pubkey : '';
  return {
    act: { type: 'amend', verb: 'edit', channel, author },
    apply() {
      if (!target?.thread) throw notYours('edit');
      const editor = tx.member(event.pubkey);
      const source = saveEvent({ channel, target: target.event.id });
      tx.data.index(target.seq, searchText(target.event, event));

      const place = { channel, thread: target.thread, parent: undefined };
      const { mentioned, warnings } = recipientsOfMessage(tx, editor, place, {
        ...event,
        tags: [...event.tags, ['aside']],
      });
      if (tx.channel(channel).type !== 'dm') followMentions(tx, target, mentioned, editor.pubkey);
      // Those who asked have it as their result already.
      const told = tx.data.deliveries
        .where('message', target.event.id)
        .flatMap(({ to, purpose }) => (purpose === 'fyi' ? [] : [to]));
      const asker = tx.data.deliveries.get(readMarks(target.event).answers ?? '')?.from;
      const added = mentioned.filter(({ pubkey }) => !told.includes(pubkey) && pubkey !== asker && pubkey !== author);
      const cause = editor.type === 'agent' ? inheritedCause(tx.ledger, editor.pubkey, place) : undefined;
      createDeliveries(tx, added, { author: editor, message: target, source, cause });
      return { warnings };
    },
  };
};

function deletionTarget(write: IncomingEvent): LogEntry | undefined {
  const [ids, addresses] = [tagValues(write.event, 'e'), tagValues(write.event, 'a')];
  if (ids.length + addresses.length !== 1)
    throw new Refusal('invalid', 'a deletion names exactly one event, by an e or an a tag');
  // NIP-09: an address stands for its versions up to the deletion's own time.
  const addressed = addresses
    .flatMap((address) => write.tx.data.events.where('address', digest(address)))
    .find(({ event }) => event.created_at <= write.event.created_at);
  return visibleEntry(write, ids[0] ?? addressed?.event.id);
}

/** What the relay has acted on stays: erasing it would undo nothing, and hide who did it. */
const isRecord = ({ event: { kind } }: LogEntry): boolean =>
  kind === Kind.deletion ||
  kind === Kind.command ||
  kind === Kind.edit ||
  (kind >= 9000 && kind < 9100) ||
  (kind >= Kind.openDm && kind <= Kind.hideDm);

const deletion =
  (verb: 'delete' | 'moderate'): KindHandler =>
  (write) => {
    const { tx, event, actor, saveEvent } = write;
    const target = deletionTarget(write);
    const named = verb === 'moderate' || tagValue(event, 'h') !== undefined ? channelOf(event) : undefined;
    const channel = named ?? target?.channel ?? null;
    const author = target && target.channel === channel && !isRecord(target) ? authorOf(target.event, tx.relay) : '';
    return {
      act: channel === null ? { type: 'deleteEvent', author } : { type: 'amend', verb, channel, author },
      apply() {
        if (!target || author === '' || author === tx.relay) throw notYours(verb);
        const message = target.event.id;
        saveEvent({ channel, target: message, audience: target.audience });
        tx.data.erase(target);
        noteDeletion(tx, target);
        detachFiles(tx.data, message);
        for (const { id, purpose } of tx.data.deliveries.where('message', message)) {
          // A result stays: its reader still has to learn that the ask is over.
          if (purpose !== 'result') tx.ledger.cancel(id, 'deleted');
        }
        if (verb === 'moderate' && channel)
          logChannelChange(tx, channel, { type: 'message_deleted', actor, target_event_id: message });
        return undefined;
      },
    };
  };

export const editKinds: KindHandlers = {
  [Kind.edit]: edit,
  [Kind.deletion]: deletion('delete'),
  [Kind.moderatorDeletion]: deletion('moderate'),
};
