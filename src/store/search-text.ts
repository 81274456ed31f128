import type { NostrEvent } from '../protocol/event.ts';
import { readFiles } from '../protocol/files.ts';
import { Kind } from '../protocol/kinds.ts';
import { profileSchema } from '../protocol/profile.ts';

/** The text to index for an event. It depends only on the log, so that a restore can rebuild the index. */
export function searchText(event: NostrEvent, edit: Pick<NostrEvent, 'content'> = event): string {
  if (event.kind === Kind.profile) return Object.values(profileSchema.parse(event.content)).join(' ');
  const files = event.kind === Kind.message ? readFiles(event) : [];
  return [edit.content, ...files.map(({ name }) => name)].join(' ');
}
