import type { NostrEvent } from '../protocol/event.ts';
import { readFiles } from '../protocol/files.ts';
import { Kind } from '../protocol/kinds.ts';
import { profileSchema } from '../protocol/profile.ts';

/** The text by which a search finds an event. It follows from the log alone, so that a restore can index it again. */
export function searchText(event: NostrEvent, edit: NostrEvent = event): string {
  if (event.kind === Kind.profile) return Object.values(profileSchema.parse(event.content)).join(' ');
  const files = event.kind === Kind.message ? readFiles(event) : [];
  return [edit.content, ...files.map(({ name }) => name)].join(' ');
}
