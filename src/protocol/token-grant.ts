// A grant is a person's signed statement of what a token may do. The relay and the hosts both check it.
import { z } from 'zod';
import { hex64, type NostrEvent, type Template, tagValue, tagValues } from './event.ts';
import { verifyEvent } from './keys.ts';
import { Kind } from './kinds.ts';

const grantSchema = z.object({ pubkey: hex64, name: z.string(), agents: z.array(hex64), expiresAt: z.int() });
export type Grant = z.infer<typeof grantSchema>;

export const grantTemplate = ({ pubkey, name, agents, expiresAt }: Grant): Template => ({
  kind: Kind.tokenGrant,
  tags: [['token', pubkey], ['name', name], ['expires_at', String(expiresAt)], ...agents.map((agent) => ['p', agent])],
  content: '',
});

/** Undefined unless the event is a well-formed grant with a valid signature. */
export function readGrant(event: NostrEvent): Grant | undefined {
  if (event.kind !== Kind.tokenGrant || !verifyEvent(event)) return undefined;
  return grantSchema.safeParse({
    pubkey: tagValue(event, 'token'),
    name: tagValue(event, 'name'),
    agents: [...new Set(tagValues(event, 'p'))],
    expiresAt: Number(tagValue(event, 'expires_at')),
  }).data;
}
