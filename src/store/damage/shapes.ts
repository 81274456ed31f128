// The fields without which a stored record would break the code that reads it, or the writes that share its batch.
// A record that fails here is taken out of use, so each shape must accept all that any release has stored.
import { z } from 'zod';
import { purposeSchema, stateSchema } from '../../protocol/delivery.ts';
import { agesSchema } from '../../protocol/retention.ts';
import { relayRoleSchema } from '../../protocol/shapes.ts';
import { turnProgressSchema } from '../../protocol/steps.ts';
import type { RecordTable } from '../records.ts';

const [text, number, flag, object] = [z.string(), z.number(), z.boolean(), z.object({})];
const texts = z.array(text);
/** What a `Date` can hold. */
const time = z.number().min(-8.64e15).max(8.64e15);
const place = z.object({ channel: text, thread: text });
const request = z.object({ id: text, since: time });

export const eventShape = z.object({ id: text, pubkey: text, kind: number, content: text, tags: z.array(texts) });

export const envelopeShape = place.extend({
  purpose: purposeSchema,
  message: text,
  seq: z.int(),
  from: text,
  to: text,
  chain: z.object({ id: text, origin: text, event: text, budget: text, parties: texts.optional() }),
  cause: text.nullable(),
  task: text,
  session: place,
  awaited: flag,
  about: z.object({ ask: text, state: stateSchema, answer: text.nullable() }).nullable(),
  within: number.nullable(),
});

const claim = z.object({
  holder: text,
  turn: text,
  progressAt: time,
  reportedAt: time,
  tool: text.nullable(),
  approvals: z.array(request.extend({ command: text })),
  questions: z.array(request.extend({ question: object })).optional(),
});

const delivery = envelopeShape.extend({
  recipientType: text,
  state: stateSchema,
  reason: text.nullable(),
  revision: z.int(),
  attempt: z.int(),
  failures: z.int(),
  lostAttempts: z.int(),
  escalations: z.int(),
  claim: claim.nullable(),
  hold: text.nullable(),
  noticed: text.nullable(),
  answer: text.nullable(),
  createdAt: time,
  since: time,
  stuckSince: time.nullable(),
  retryAt: time.nullable(),
  expiresAt: time.nullable(),
  escalatedAt: time.nullable(),
  next: z.object({ at: time, what: text }).nullable(),
});

const version = z.object({
  event: eventShape,
  definition: z.object({ trigger: z.object({ on: text }), steps: z.array(object) }),
  channel: text,
  seed: text,
});

export const turnShape = z.object({
  id: text,
  cause: text,
  attempt: z.int(),
  delivery: text,
  ask: text,
  channel: text,
  agent: text,
  origin: text,
  couldPost: flag,
  progress: turnProgressSchema,
});

const identity = z.object({ pubkey: text, name: text });

export const identityShape = z.discriminatedUnion('type', [
  identity.extend({ type: z.literal('person'), removed: flag, role: relayRoleSchema }),
  identity.extend({ type: z.literal('agent'), removed: flag, owner: text, hosts: texts, authTag: texts }),
  identity.extend({ type: z.literal('host'), owner: text }),
  identity.extend({ type: z.literal('token'), removed: flag, owner: text, channels: object, expiresAt: time }),
]);

export const recordShapes: Partial<Record<RecordTable<unknown>['name'], z.ZodType>> = {
  channel: z.object({
    name: text,
    type: text,
    private: flag,
    archived: flag,
    deleted: flag,
    labels: texts,
    joinRole: text,
    creator: text,
    members: z.record(text, text),
    hiddenBy: texts,
  }),
  delivery,
  lease: z.object({
    host: text.nullable(),
    live: flag,
    beat: number,
    beatAt: time,
    runtimes: z.record(text, object),
    closedTurns: z.array(object),
  }),
  file_lease: z.object({ repo: text, path: text, holder: text, ttlMs: number, expiresAt: time }),
  command: z.object({ seq: number, event: eventShape, target: text, owner: text, state: text, keptUntil: time }),
  link: z.object({ type: text, by: text, expiresAt: time, usesLeft: number.nullable(), sealed: text.nullable() }),
  notifier: z.object({ kind: text, person: text, url: text.refine((url) => URL.canParse(url)) }),
  notification: z.object({
    type: text,
    topic: text,
    notifier: text,
    subject: text,
    cause: text,
    state: text,
    tries: number,
    at: time,
    dueAt: time,
  }),
  reminder: z.object({ waits: z.array(z.object({ person: text, reason: text, since: time, dueAt: time.nullable() })) }),
  workflow: version.extend({ enabled: flag, dueAt: time.nullable() }),
  run: version.extend({ workflow: text, state: text, step: z.int(), messages: texts, at: time, dueAt: time }),
  file: z.object({ sha256: text.nullable(), size: number, checkAt: time.nullable() }),
  upload: z.object({ file: text, by: text, until: time }),
  message_file: z.object({ file: text, message: text, channel: text }),
  task: z.object({
    channel: text,
    request: text,
    by: text,
    agents: texts,
    open: texts,
    owners: texts,
    reviewers: texts,
    updatedAt: time,
  }),
  task_branch: z.object({ task: text, owner: text, revision: text, agents: texts }),
  revision: z.object({ task: text, diffs: object }),
  retention: z.object({ days: agesSchema, state: text, checkedAt: time }),
  turn_usage: z.object({ agent: text, owner: text, person: text, task: text, at: time }),
  history: z.object({ phase: text, since: time, slots: z.array(object), answers: z.array(object) }),
  budget: z.object({ spent: number, since: time }),
  throttle: z.object({ uses: z.array(time) }),
};
