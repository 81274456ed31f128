// The entries of the audit trail. A new type needs a line in `auditChangeSchema` and a sentence in `describeChange`.
import { z } from 'zod';
import { hex64 } from './event.ts';
import { shortId } from './explain.ts';
import { agesSchema } from './retention.ts';
import { describeAgeChanges } from './retention-text.ts';
import { relayRoleSchema } from './shapes.ts';

const party = z.object({
  name: z.string().describe('The name at the time of the change.'),
  pubkey: hex64.describe('For a person: their first key, so that it stays the same when their key is replaced.'),
});

/** A person, an agent, a host or a token. */
export type Party = z.infer<typeof party>;

const invite = z.string().describe("The invite's id, which is not its code.");

/** An invite is revoked on request, when someone who has it is removed, or when its maker loses their role or their key. */
const revocationCause = z.enum(['request', 'removal', 'demotion', 'key_change']);
export type RevocationCause = z.infer<typeof revocationCause>;

const tokenRevocationCause = revocationCause.exclude(['demotion']);
export type TokenRevocationCause = z.infer<typeof tokenRevocationCause>;

/** `actor` made the change, and `subject` is who was changed. The filter by person reads these two and `owner`. */
const parties = { actor: party, subject: party };
/** `owner` is the person whose agent, host, token or invite it is. */
const owned = { ...parties, owner: party };

const reset = {
  actor: party.optional().describe("Who made the link. Not set if it was made in a shell on the relay's machine."),
  subject: party,
};

/** Entries are kept for ever, so a type's fields never change, and a new field is optional. */
export const auditChangeSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('workspace_created'), ...parties }),
  z.object({ type: z.literal('workspace_handed_over'), ...parties }),
  z.object({ type: z.literal('workspace_restored'), machine: z.string(), backupTakenAt: z.number() }),
  z.object({ type: z.literal('member_joined'), ...owned, invite }),
  z.object({ type: z.literal('member_added'), ...parties, role: relayRoleSchema }),
  z.object({ type: z.literal('member_removed'), ...parties }),
  z.object({ type: z.literal('member_left'), ...parties }),
  z.object({ type: z.literal('handle_chosen'), ...parties, from: z.string() }),
  z.object({ type: z.literal('role_changed'), ...parties, from: relayRoleSchema, to: relayRoleSchema }),
  z.object({
    type: z.literal('invite_created'),
    actor: party,
    invite,
    uses: z.int().nullable().describe('Null: no limit.'),
    expiresAt: z.number(),
  }),
  z.object({ type: z.literal('invite_revoked'), actor: party, owner: party, invite, cause: revocationCause }),
  z.object({ type: z.literal('key_rotated'), ...parties, key: hex64 }),
  z.object({ type: z.literal('key_recovered'), ...parties, key: hex64 }),
  z.object({ type: z.literal('recovery_code_created'), ...parties }),
  z.object({ type: z.literal('reset_link_created'), ...reset, expiresAt: z.number() }),
  z.object({ type: z.literal('key_reset'), ...reset, key: hex64 }),
  z.object({ type: z.literal('token_created'), ...owned, agents: z.array(party), expiresAt: z.number() }),
  z.object({ type: z.literal('token_revoked'), ...owned, cause: tokenRevocationCause }),
  z.object({ type: z.literal('host_paired'), ...owned }),
  z.object({ type: z.literal('host_unpaired'), ...owned }),
  z.object({ type: z.literal('host_key_replaced'), ...owned, oldKey: hex64 }),
  z.object({ type: z.literal('agent_added'), ...owned, hosts: z.array(party) }),
  z.object({ type: z.literal('agent_removed'), ...owned }),
  z.object({ type: z.literal('damaged') }).describe('Stands in for an entry that cannot be read.'),
  z.object({ type: z.literal('retention_changed'), actor: party, from: agesSchema, to: agesSchema }),
  z.object({ type: z.literal('retention_resumed'), actor: party }),
]);

export type AuditChange = z.infer<typeof auditChangeSchema>;

export const auditEntrySchema = auditChangeSchema.and(
  z.object({
    seq: z.int().describe('Counts the entries from 1, with no gaps.'),
    at: z.number(),
    text: z.string().describe('The change as a sentence for people. Its wording may change.'),
  }),
);

export type AuditEntry = z.infer<typeof auditEntrySchema>;

const utcMinute = (at: number): string => `${new Date(at).toISOString().slice(0, 16).replace('T', ' ')} UTC`;

const describeUses = (uses: number | null): string =>
  uses === null ? 'any number of people' : uses === 1 ? 'one person' : `${uses} people`;

/** `the agent scout` if the actor owns it, and otherwise `bo's agent scout`. */
const whose = ({ actor, owner }: { actor: Party; owner: Party }): string =>
  actor.pubkey === owner.pubkey ? 'the' : `${owner.name}'s`;

function describeRevocation(change: Extract<AuditChange, { type: 'invite_revoked' }>): string {
  const [id, maker] = [shortId(change.invite), change.owner.name];
  if (change.cause === 'request') return `${change.actor.name} revoked ${whose(change)} invite ${id}`;
  const why = {
    demotion: `${maker} is no longer an admin`,
    removal: 'someone who had it is no longer a member',
    key_change: 'the key that made it was replaced',
  }[change.cause];
  return `${maker}'s invite ${id} was revoked, because ${why}`;
}

function describeTokenRevocation(change: Extract<AuditChange, { type: 'token_revoked' }>): string {
  const { actor, subject, owner, cause } = change;
  if (cause === 'request') return `${actor.name} revoked ${whose(change)} token ${subject.name}`;
  const why = cause === 'removal' ? `${owner.name} is no longer a member` : 'the key that made it was replaced';
  return `${owner.name}'s token ${subject.name} was revoked, because ${why}`;
}

export function describeChange(change: AuditChange): string {
  if (change.type === 'damaged') return 'This entry is damaged, and cannot be shown';
  if (change.type === 'workspace_restored')
    return `The workspace was restored on ${change.machine}, from a backup of ${utcMinute(change.backupTakenAt)}`;
  const actor = change.actor?.name ?? "Someone with a shell on the relay's machine";
  switch (change.type) {
    case 'key_rotated':
      return `${actor} replaced their key`;
    case 'key_recovered':
      return `${actor} replaced their key with their recovery code`;
    case 'recovery_code_created':
      return `${actor} made a recovery code`;
    case 'reset_link_created':
      return `${actor} made a reset link for ${change.subject.name}`;
    case 'key_reset':
      return `${change.subject.name} got a new key by ${change.actor ? `${actor}'s reset link` : "a reset link from the relay's machine"}`;
    case 'workspace_created':
      return `${actor} created the workspace`;
    case 'workspace_handed_over':
      return `${actor} handed the workspace over to ${change.subject.name}, and became an admin`;
    case 'member_joined':
      return `${actor} joined by ${change.owner.name}'s invite ${shortId(change.invite)}`;
    case 'member_added':
      return `${actor} added ${change.subject.name} as ${change.role === 'admin' ? 'an admin' : 'a member'}`;
    case 'member_removed':
      return `${actor} removed ${change.subject.name}`;
    case 'member_left':
      return `${actor} left the workspace`;
    case 'handle_chosen':
      return `${change.from} chose the handle ${change.subject.name}`;
    case 'role_changed':
      return `${actor} changed ${change.subject.name}'s role from ${change.from} to ${change.to}`;
    case 'invite_created':
      return `${actor} created the invite ${shortId(change.invite)} for ${describeUses(change.uses)}`;
    case 'invite_revoked':
      return describeRevocation(change);
    case 'token_created':
      return `${actor} created the token ${change.subject.name}, which can ask ${change.agents.map(({ name }) => name).join(', ')} until ${utcMinute(change.expiresAt)}`;
    case 'token_revoked':
      return describeTokenRevocation(change);
    case 'retention_changed':
      return `${actor} set retention to keep ${describeAgeChanges(change.from, change.to)}`;
    case 'retention_resumed':
      return `${actor} resumed retention`;
    case 'host_paired':
      return `${actor} paired the host ${change.subject.name}`;
    case 'host_unpaired':
      return `${actor} unpaired ${whose(change)} host ${change.subject.name}`;
    case 'host_key_replaced':
      return `${actor} replaced the key of the host ${change.subject.name}`;
    case 'agent_added':
      return change.hosts.length > 0
        ? `${actor} added the agent ${change.subject.name} on ${change.hosts.map(({ name }) => name).join(', ')}`
        : `${actor} added the outside agent ${change.subject.name}`;
    case 'agent_removed':
      return change.actor.pubkey === change.subject.pubkey
        ? `${change.owner.name}'s agent ${actor} left the workspace`
        : `${actor} removed ${whose(change)} agent ${change.subject.name}`;
  }
}
