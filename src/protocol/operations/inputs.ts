import { z } from 'zod';

export const empty = z.object({});

/** A name or an id, as a person types it. */
export const ref = z.string().trim().min(1).max(200);

export const channelRef = ref.describe('A name, an id, a unique prefix of an id, or @handle for a DM.');

export const byId = z.object({ id: ref.describe('The id of a message or a delivery, or a unique prefix of it.') });

export const byName = z.object({ name: ref.describe('A handle or a public key.') });

/** In milliseconds, within the range of a `Date`. */
export const time = z.number().min(-8.64e15).max(8.64e15);
