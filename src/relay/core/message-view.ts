import { findRemovedMentions } from '../../policy/removed-members.ts';
import { namesOf } from '../../protocol/display-names.ts';
import { tagValue, tagValues } from '../../protocol/event.ts';
import { fileUrl, readFiles } from '../../protocol/files.ts';
import { RELAY_HANDLE } from '../../protocol/handles.ts';
import { readReply } from '../../protocol/message-tags.ts';
import type { MessageView } from '../../protocol/shapes.ts';
import { authorOf, readByline } from '../../protocol/workflows.ts';
import type { MessageWithEdit } from '../../store/message-queries.ts';
import type { RelayNode } from './node.ts';

/** A message as operations return it. The parts of a long message are joined into one. */
export function messageView(node: RelayNode, ...parts: [MessageWithEdit, ...MessageWithEdit[]]): MessageView {
  const { event, channel, thread, storedAt, seq } = parts[0].entry;
  const { directory } = node.store;
  const pubkey = directory.currentKey(authorOf(event, node.pubkey));
  const fromRelay = pubkey === node.pubkey;
  const text = parts.map(({ entry, edit }) => (edit ?? entry).event.content).join('');
  const removedMentions = findRemovedMentions(directory, tagValues(event, 'p'), text);
  return {
    id: event.id,
    channel: channel ?? '',
    thread: thread ?? event.id,
    ...(fromRelay ? { from: RELAY_HANDLE } : namesOf(directory, { from: pubkey })),
    text,
    ...(removedMentions.length > 0 && { removedMentions }),
    at: storedAt,
    // Only the relay can post a notice.
    notice: (fromRelay && tagValue(event, 'notice')) || null,
    replyTo: readReply(event)?.parent ?? null,
    pubkey,
    workflow: readByline(event, node.pubkey)?.name ?? null,
    seq,
    edited: parts.some(({ edit }) => edit !== undefined),
    files: parts
      .flatMap(({ entry }) => readFiles(entry.event))
      .map((file) => ({ ...file, url: fileUrl(node.addresses.url, file.sha256) })),
  };
}
