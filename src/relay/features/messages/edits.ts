// Edits and deletions.

import { findExternalWork } from '../../../ledger/external.ts';
import { inheritedCause } from '../../../ledger/inference.ts';
import { effectOfEdit } from '../../../ledger/steering.ts';
import { targetNotFound } from '../../../policy/channel-rules.ts';
import { checkExternalEdit } from '../../../policy/external.ts';
import type { Member } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { tagValue, tagValues } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { parseMentions } from '../../../protocol/mentions.ts';
import { readMessageTags } from '../../../protocol/message-tags.ts';
import { authorOf } from '../../../protocol/workflows.ts';
import type { LogEntry } from '../../../store/log-entry.ts';
import { searchText } from '../../../store/search-text.ts';
import {
  channelOf,
  findVisibleEntry,
  type IncomingEvent,
  type KindHandler,
  type KindHandlers,
} from '../../core/handler.ts';
import { isStoredInFuture } from '../../core/ingest.ts';
import { addressOf, type Transaction } from '../../core/transaction.ts';
import { logChannelChange } from '../channels/changes.ts';
import { createDeliveries, recipientsOfMessage } from '../deliveries/create.ts';
import { detachFiles } from '../files/attachments.ts';
import { updateWorkflowsOnDeletion } from '../workflows/runner.ts';
import { checkChangeLimit } from './change-limit.ts';

/** Cancels unstarted asks whose mention an edit removes, and reopens those whose mention it restores. */
function syncAsksWithMentions(tx: Transaction, { event, seq }: LogEntry, mentioned: Member[], edit: LogEntry): void {
  const editor = tx.directory.accountOf(edit.event.pubkey);
  const { words } = parseMentions(event.content);
  for (const ask of tx.data.deliveries.where('message', event.id).filter(({ purpose }) => purpose === 'ask')) {
    const effect = effectOfEdit(ask, {
      before: ask.seq > seq || words.includes(tx.directory.nameOf(ask.to)),
      after: mentioned.some(({ pubkey }) => pubkey === ask.to),
    });
    if (effect === 'reopen') tx.ledger.reopen(ask, editor);
    if (effect === 'cancel') tx.ledger.cancel(ask.id, 'unmentioned');
    if (effect === 'keep_text') tx.ledger.apply(ask.id, { type: 'edit', editsUpTo: edit.seq - 1 });
    if (effect === 'follow_edits') tx.ledger.apply(ask.id, { type: 'edit' });
  }
}

const handleEdit: KindHandler = (incoming) => {
  const { tx, event, actor, saveEvent } = incoming;
  const channel = channelOf(event);
  const target = findVisibleEntry(incoming, tagValue(event, 'e'));
  // Even with no target the gate is asked first, so that an outsider learns nothing about the channel.
  const author =
    target?.event.kind === Kind.message && target.channel === channel
      ? tx.directory.accountOf(target.event.pubkey)
      : '';
  return {
    act: { type: 'amend', verb: 'edit', channel, author },
    apply() {
      if (!target?.thread) throw targetNotFound('edit');
      checkChangeLimit(tx, event);
      const editor = tx.member(actor);
      const external = findExternalWork(tx.ledger.store, editor.pubkey, readMessageTags(event));
      const refusal = external && checkExternalEdit(external, tx.data.deliveries.where('message', target.event.id));
      if (refusal) throw refusal;
      const source = saveEvent({ channel, target: target.event.id });
      tx.data.index(target.seq, searchText(target.event, event));

      const place = { channel, thread: target.thread, parent: undefined };
      const { mentioned, warnings } = recipientsOfMessage(tx, editor, place, {
        ...event,
        tags: [...event.tags, ['aside']],
      });
      if (tx.channel(channel).type !== 'dm') syncAsksWithMentions(tx, target, mentioned, source);
      // An asker already gets this message as the result of their ask.
      const delivered = tx.data.deliveries
        .where('message', target.event.id)
        .flatMap(({ to, purpose }) => (purpose === 'fyi' ? [] : [to]));
      const { answers } = readMessageTags(target.event);
      const asker = answers === undefined ? undefined : tx.data.deliveries.get(answers)?.from;
      // An old mention of a removed member is not one of the newcomer who has that handle.
      const formerHandles = delivered.filter((to) => tx.directory.wasRemoved(to)).map((to) => tx.directory.nameOf(to));
      const added = mentioned.filter(
        ({ pubkey, name }) => ![...delivered, asker, author].includes(pubkey) && !formerHandles.includes(name),
      );
      const cause = editor.type === 'agent' ? (external ?? inheritedCause(tx.ledger, editor.pubkey, place)) : undefined;
      createDeliveries(tx, added, { author: editor, message: { ...target, channel }, source, cause });
      return { warnings };
    },
  };
};

/** `kind:pubkey:d`, as the log has it. */
function storedAddress({ directory }: Transaction, address: string): string {
  const [kind, pubkey = '', ...d] = address.split(':');
  return addressOf(directory, { kind: Number(kind), pubkey, tags: [['d', d.join(':')]] }) ?? '';
}

function findDeletionTarget(incoming: IncomingEvent): LogEntry | undefined {
  const [ids, addresses] = [tagValues(incoming.event, 'e'), tagValues(incoming.event, 'a')];
  if (ids.length + addresses.length !== 1)
    throw new Refusal('invalid', 'a deletion names exactly one event, by an e or an a tag');
  // NIP-09: an address refers to its versions up to the time of the deletion.
  const addressed = addresses
    .flatMap((address) => incoming.tx.data.events.where('address', storedAddress(incoming.tx, address)))
    .find((it) => it.event.created_at <= incoming.event.created_at || isStoredInFuture(it, incoming.tx.now));
  return findVisibleEntry(incoming, ids[0] ?? addressed?.event.id);
}

/** Events that the relay has acted on cannot be deleted: that would undo nothing, and would hide who acted. */
const isPermanent = ({ event: { kind } }: LogEntry): boolean =>
  kind === Kind.deletion ||
  kind === Kind.command ||
  kind === Kind.edit ||
  (kind >= 9000 && kind < 9100) ||
  (kind >= Kind.openDm && kind <= Kind.hideDm);

const deletionHandler =
  (verb: 'delete' | 'moderate'): KindHandler =>
  (incoming) => {
    const { tx, event, actor, saveEvent } = incoming;
    const target = findDeletionTarget(incoming);
    const named = verb === 'moderate' || tagValue(event, 'h') !== undefined ? channelOf(event) : undefined;
    const channel = named ?? target?.channel ?? null;
    const author =
      target && target.channel === channel && !isPermanent(target)
        ? tx.directory.accountOf(authorOf(target.event, tx.relay))
        : '';
    const kind = target?.event.kind;
    return {
      act: channel === null ? { type: 'deleteEvent', author, kind } : { type: 'amend', verb, channel, author, kind },
      apply() {
        if (!target || author === '' || author === tx.relay) throw targetNotFound(verb);
        const message = target.event.id;
        saveEvent({ channel, target: message, audience: target.audience });
        tx.data.erase(target);
        updateWorkflowsOnDeletion(tx, target);
        detachFiles(tx.data, message);
        tx.data.changeSteps({ type: 'remove', by: 'message', ids: [message] });
        for (const { id, purpose } of tx.data.deliveries.where('message', message)) {
          // A result is not cancelled, because its recipient still has to learn that the ask is over.
          if (purpose !== 'result') tx.ledger.cancel(id, 'deleted');
        }
        if (verb === 'moderate' && channel)
          logChannelChange(tx, channel, { type: 'message_deleted', actor, target_event_id: message });
        return undefined;
      },
    };
  };

export const editKinds: KindHandlers = {
  [Kind.edit]: handleEdit,
  [Kind.deletion]: deletionHandler('delete'),
  [Kind.moderatorDeletion]: deletionHandler('moderate'),
};
