// The events in which members describe themselves: their profile, and who may add them to a channel.
import { z } from 'zod';
import { firstIssue, Refusal } from '../../../protocol/errors.ts';
import { jsonOf, type NostrEvent } from '../../../protocol/event.ts';
import { toHandle } from '../../../protocol/handles.ts';
import { Kind } from '../../../protocol/kinds.ts';
import { profileSchema } from '../../../protocol/profile.ts';
import { searchText } from '../../../store/search-text.ts';
import type { KindHandlers } from '../../core/handler.ts';
import { nearestFreeHandle } from './roster.ts';

const policySchema = jsonOf(
  z.object({ channel_add_policy: z.enum(['anyone', 'owner_only', 'nobody']).default('anyone') }),
);

function parseContent<Content>(schema: z.ZodType<Content, string>, event: NostrEvent): Content {
  const parsed = schema.safeParse(event.content);
  if (!parsed.success) throw new Refusal('invalid', `content: ${firstIssue(parsed.error)}`);
  return parsed.data;
}

export function readProfileName(profile: NostrEvent): string | undefined {
  const { name, display_name } = parseContent(profileSchema, profile);
  return name || display_name || undefined;
}

export const profileKinds: KindHandlers = {
  [Kind.profile]: ({ tx, event, actor, saveEvent }) => ({
    act: { type: 'publishOutsideChannel' },
    apply() {
      const name = readProfileName(event);
      tx.data.index(saveEvent().seq, searchText(event));
      // Only the first name becomes the handle. Mentions and scripts rely on it from then on.
      const member = tx.member(actor);
      const wanted = member.named ? '' : toHandle(name ?? '', '');
      if (!wanted) return undefined;
      tx.putIdentity({ ...member, name: nearestFreeHandle(tx, wanted, actor), named: true });
      const named = tx.party(actor);
      if (named.name !== member.name)
        tx.audit({ type: 'handle_chosen', actor: named, subject: named, from: member.name });
      return undefined;
    },
  }),
  [Kind.addPolicy]: ({ tx, event, actor, saveEvent }) => ({
    act: { type: 'publishOutsideChannel' },
    apply() {
      saveEvent();
      tx.putIdentity({ ...tx.member(actor), addPolicy: parseContent(policySchema, event).channel_add_policy });
      return undefined;
    },
  }),
};
