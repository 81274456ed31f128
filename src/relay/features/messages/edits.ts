// Edits and deletions.

import { inheritedCause } from '../../../ledger/inference.ts';
import { notYours } from '../../../policy/channel-rules.ts';
import { isOpen } from '../../../protocol/delivery.ts';
import type { Member } from '../../../protocol/directory.ts';
import { Refusal } from '../../../protocol/errors.ts';
import { digest, tagValue, tagValues } from '../../../protocol/event.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { parseMentions } from '../../../protocol/mentions.ts';
import { readMarks } from '../../../protocol/message-tags.ts';
import { authorOf } from '../../../protocol/workflows.ts';
import type { Entry } from '../../../store/log-entry.ts';
import { searchText } from '../../../store/search-text.ts';
import { addressOfMessage, deliverTo } from '../deliveries/create.ts';
import { report } from '../channels/changes.ts';
import type { Desk } from '../../core/transaction.ts';
import { releaseFiles } from '../files/attachments.ts';
import { noteDeletion } from '../workflows/runner.ts';
import { channelOf, type Handler, type Handlers, visibleEntry, type Write } from '../../core/handler.ts';

/** Calls off the asks that an edit unsays before work on them began, and brings back those that it says again. */
function followMentions(desk: Desk, { event, seq }: Entry, mentioned: Member[], editor: string): void {
  const { words } = parseMentions(event.content);
  for (const ask of desk.facts.deliveries.where('message', event.id).filter(({ purpose }) => purpose === 'ask')) {
    const wasNamed = ask.seq > seq || words.includes(desk.directory.nameOf(ask.to));
    const isNamed = mentioned.some(({ pubkey }) => pubkey === ask.to);
    if (isNamed && ask.reason === 'unmentioned') desk.ledger.reopen(ask, editor);
    if (wasNamed && !isNamed && ask.attempt === 0 && isOpen(ask.state)) desk.ledger.cancel(ask.id, 'unmentioned');
  }
}

const edit: Handler = (write) => {
  const { desk, event, store } = write;
  const channel = channelOf(event);
  const target = visibleEntry(write, tagValue(event, 'e'));
  // Without a target the gate still speaks first, so that a stranger learns nothing.
  const author = target?.event.kind === Kind.message && target.channel === channel ? target.event.pubkey : '';
  return {
    act: { type: 'amend', verb: 'edit', channel, author },
    apply() {
      if (!target?.thread) throw notYours('edit');
      const editor = desk.member(event.pubkey);
      const source = store({ channel, target: target.event.id });
      desk.facts.index(target.seq, searchText(target.event, event));

      const place = { channel, thread: target.thread, parent: undefined };
      const { mentioned, warnings } = addressOfMessage(desk, editor, place, {
        ...event,
        tags: [...event.tags, ['aside']],
      });
      if (desk.channel(channel).type !== 'dm') followMentions(desk, target, mentioned, editor.pubkey);
      // Those who asked have it as their result already.
      const told = desk.facts.deliveries
        .where('message', target.event.id)
        .flatMap(({ to, purpose }) => (purpose === 'fyi' ? [] : [to]));
      const asker = desk.facts.deliveries.get(readMarks(target.event).answers ?? '')?.from;
      const added = mentioned.filter(({ pubkey }) => !told.includes(pubkey) && pubkey !== asker && pubkey !== author);
      const cause = editor.type === 'agent' ? inheritedCause(desk.ledger, editor.pubkey, place) : undefined;
      deliverTo(desk, added, { author: editor, message: target, source, cause });
      return { warnings };
    },
  };
};

function deletionTarget(write: Write): Entry | undefined {
  const [ids, addresses] = [tagValues(write.event, 'e'), tagValues(write.event, 'a')];
  if (ids.length + addresses.length !== 1)
    throw new Refusal('invalid', 'a deletion names exactly one event, by an e or an a tag');
  // NIP-09: an address stands for its versions up to the deletion's own time.
  const addressed = addresses
    .flatMap((address) => write.desk.facts.events.where('address', digest(address)))
    .find(({ event }) => event.created_at <= write.event.created_at);
  return visibleEntry(write, ids[0] ?? addressed?.event.id);
}

/** What the relay has acted on stays: erasing it would undo nothing, and hide who did it. */
const isRecord = ({ event: { kind } }: Entry): boolean =>
  kind === Kind.deletion ||
  kind === Kind.command ||
  kind === Kind.edit ||
  (kind >= 9000 && kind < 9100) ||
  (kind >= Kind.openDm && kind <= Kind.hideDm);

const deletion =
  (verb: 'delete' | 'moderate'): Handler =>
  (write) => {
    const { desk, event, actor, store } = write;
    const target = deletionTarget(write);
    const named = verb === 'moderate' || tagValue(event, 'h') !== undefined ? channelOf(event) : undefined;
    const channel = named ?? target?.channel ?? null;
    const author = target && target.channel === channel && !isRecord(target) ? authorOf(target.event, desk.relay) : '';
    return {
      act: channel === null ? { type: 'publish' } : { type: 'amend', verb, channel, author },
      apply() {
        const own = channel !== null || author === actor || desk.directory.agent(author)?.owner === actor;
        if (!target || !own || author === '' || author === desk.relay) throw notYours(verb);
        const message = target.event.id;
        store({ channel, target: message, audience: target.audience });
        desk.facts.erase(target);
        noteDeletion(desk, target);
        releaseFiles(desk.facts, message);
        for (const { id, purpose } of desk.facts.deliveries.where('message', message)) {
          // A result stays: its reader still has to learn that the ask is over.
          if (purpose !== 'result') desk.ledger.cancel(id, 'deleted');
        }
        if (verb === 'moderate' && channel)
          report(desk, channel, { type: 'message_deleted', actor, target_event_id: message });
        return undefined;
      },
    };
  };

export const amendmentHandlers: Handlers = {
  [Kind.edit]: edit,
  [Kind.deletion]: deletion('delete'),
  [Kind.moderatorDeletion]: deletion('moderate'),
};
